package release

import (
	"cmp"
	"context"
	"fmt"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/plan"
)

// publisher gets one component its image.
type publisher struct {
	*run
	step *plan.Step
	// component has the commit that is tagged, which for the lead holds the write-back.
	component plan.Component
	config    *config.Component
}

// obtainImage takes the step of a component that is published.
func (r *run) obtainImage(ctx context.Context, step *plan.Step) error {
	component, err := r.project.Component(step.Component)
	if err != nil {
		return err
	}
	planned := *r.Plan.Component(step.Component)
	p := &publisher{run: r, step: step, component: r.Progress.Settled(planned), config: component}
	if p.component.BuiltFromTag() {
		return p.tagAndWait(ctx)
	}
	if candidate := cmp.Or(step.Candidate, p.component.Candidate); candidate != nil {
		return p.promote(ctx, candidate)
	}
	if p.component.Via != plan.ViaPromote {
		return p.awaitCI("report the digest of " + p.component.Image)
	}
	step.Candidate, err = r.service.Watch.FindCandidate(ctx, r.project, planned, p.component)
	if err != nil {
		return err
	}
	if step.Candidate != nil {
		return p.promote(ctx, step.Candidate)
	}
	wanted, _ := component.Candidate(p.component.Commit) // FindCandidate has filled in the same template.
	return p.awaitCI("push " + wanted.String())
}

func (p *publisher) target() imageref.Ref { return imageref.ByTag(p.component.Image, p.component.Tag) }

// awaitCI waits for CI to do something, such as "push org/app:v1", until the component's time limit.
func (p *publisher) awaitCI(task string) error {
	limit := p.config.Publish.Timeout
	waited := wait(p.step, "waiting for CI to "+task)
	if waited <= limit {
		return nil
	}
	build := cmp.Or(p.step.URL, "the build of "+p.component.Commit)
	return fmt.Errorf("CI did not %s within %s: look at %s, then retry the release", task, limit, build)
}

// promote gives an image that CI has built the release's tags.
func (p *publisher) promote(ctx context.Context, candidate *plan.Candidate) error {
	if !p.step.MayHaveTagged {
		kept, err := p.keepIfSame(ctx, *candidate)
		if kept || err != nil {
			return err
		}
	}
	if err := p.tagImage(ctx, p.step, *candidate, p.component.Image); err != nil {
		return err
	}
	if !sharesLeadTag(p.project, p.config) {
		if err := p.tagCommit(ctx); err != nil {
			return err
		}
	}
	p.step.Digest = candidate.Digest
	return p.finish(ctx, p.step, "promoted from "+candidate.Reference)
}

// tagAndWait makes the git tag, and waits for the image that CI builds from it.
func (p *publisher) tagAndWait(ctx context.Context) error {
	if p.step.WaitingSince == nil {
		if err := p.tagCommit(ctx); err != nil {
			return err
		}
	}
	// The runs are looked at first: one that has ended well has pushed its image by now.
	buildErr := p.followBuild(ctx)
	digest, err := p.service.Registry.Digest(ctx, p.target())
	switch {
	case err != nil:
		return err
	case digest == "" && buildErr != nil:
		return buildErr
	case digest == "":
		return p.awaitCI("push " + p.target().String())
	}
	kept, err := p.keepIfSame(ctx, plan.Candidate{Reference: p.target().String(), Digest: digest})
	if kept || err != nil {
		return err
	}
	p.step.Digest = digest
	return p.finish(ctx, p.step, "built by CI")
}

// keepIfSame ends the step with the baseline's digest if the new image would run
// just as that one does. It refuses an image that must not be shipped.
func (p *publisher) keepIfSame(ctx context.Context, built plan.Candidate) (kept bool, err error) {
	c := p.component
	history, _, err := p.service.historyAround(ctx, p.Release)
	if err != nil {
		return false, err
	}
	if release := history.WithdrawnWith(built.Digest); release != "" {
		return false, fault.Refused.Errorf("%s is the image that came with %s, which was withdrawn", built.Reference, release)
	}
	if !c.MayKeepDigest() {
		return false, nil
	}
	if built.Digest == c.Baseline.Digest && c.Reason == plan.BaseMoved {
		return false, fault.Refused.Errorf("%s is the image of %s again, but its base has moved: "+
			"it must be built anew, without a cache", built.Reference, c.Baseline.Tag)
	}
	baseline := imageref.ByDigest(c.Image, c.Baseline.Digest)
	difference, err := p.service.Registry.Compare(ctx, baseline, built.Ref(), p.config.Stamps)
	switch {
	case fault.KindOf(err) == fault.Unavailable:
		return false, err
	case err != nil:
		p.step.Comparison = "it could not be compared with " + c.Baseline.Tag + ", so it counts as new: " + err.Error()
	case difference != nil:
		p.step.Comparison = "against " + c.Baseline.Tag + ", " + difference.String()
	default:
		return true, p.finish(ctx, p.step, "the same files and settings as "+c.Baseline.Tag+", whose digest stays")
	}
	return false, ctx.Err()
}
