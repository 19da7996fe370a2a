package release

import (
	"cmp"
	"context"
	"fmt"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/plan"
)

// publisher gets one component its image.
type publisher struct {
	*run
	component plan.Component
	config    *config.Component
	step      *plan.Step
}

func (r *run) obtain(ctx context.Context, step *plan.Step) error {
	component, err := r.project.Component(step.Component)
	if err != nil {
		return err
	}
	p := &publisher{run: r, component: r.Progress.Settled(*r.Release.Plan.Component(step.Component)), config: component, step: step}
	if p.component.BuiltFromTag() {
		return p.tagAndWait(ctx)
	}
	awaited := "report the digest of " + p.component.Image
	if p.component.Via == plan.ViaPromote && step.Candidate == nil && p.component.Candidate == nil {
		if step.Candidate, err = r.FindCandidate(ctx, r.project, *r.Release.Plan.Component(step.Component), p.component); err != nil {
			return err
		}
		wanted, _ := component.Candidate(p.component.Commit) // FindCandidate has filled in the same template.
		awaited = "push " + wanted.String()
	}
	if candidate := cmp.Or(step.Candidate, p.component.Candidate); candidate != nil {
		return p.promote(ctx, candidate)
	}
	return p.awaitCI(awaited)
}

func (p *publisher) target() imageref.Ref { return imageref.ByTag(p.component.Image, p.component.Tag) }

func (p *publisher) awaitCI(to string) error {
	if limit := p.config.Publish.Timeout; p.wait(p.step, "waiting for CI to "+to) > limit {
		return fmt.Errorf("CI did not %s within %s: look at %s, then retry the release", to, limit, cmp.Or(p.step.URL, "the build of "+p.component.Commit))
	}
	return nil
}

func (p *publisher) promote(ctx context.Context, candidate *plan.Candidate) error {
	if !p.step.MayHaveTagged {
		if kept, err := p.keepIfSame(ctx, candidate.Reference, candidate.Digest); kept || err != nil {
			return err
		}
	}
	if err := p.tagImage(ctx, p.step, candidate.Reference, candidate.Digest, p.component.Image); err != nil {
		return err
	}
	if !sharesLeadTag(p.project, p.config) {
		if err := p.tag(ctx); err != nil {
			return err
		}
	}
	p.step.Digest = candidate.Digest
	return p.finish(ctx, p.step, "promoted from "+candidate.Reference)
}

func (r *run) tagImage(ctx context.Context, step *plan.Step, from, digest, image string) error {
	if err := r.intend(ctx, step); err != nil {
		return err
	}
	made, err := r.Registry.Promote(ctx, plan.Candidate{Reference: from, Digest: digest}.Ref(), imageref.ByTag(image, r.Version))
	if err != nil {
		return err
	}
	return r.saveIf(ctx, made, "image.tag", fmt.Sprintf("%s:%s is %s, from %s", image, r.Version, digest, from))
}

// alias gives a reused digest the release's tag too. There is no git tag, which would start a build over it.
func (r *run) alias(ctx context.Context, step *plan.Step) error {
	c := r.Release.Plan.Component(step.Component)
	if built := r.Progress.Step(plan.ImageStep, c.Name); built != nil && built.MayHaveTagged {
		return r.finish(ctx, step, "not needed: the tag has an image of its own")
	}
	if err := r.tagImage(ctx, step, c.Image+"@"+c.Baseline.Digest, c.Baseline.Digest, c.Image); err != nil {
		return err
	}
	step.Digest = c.Baseline.Digest
	return r.finish(ctx, step, fmt.Sprintf("%s is also tagged %s", c.Baseline.Tag, r.Version))
}

func (p *publisher) tagAndWait(ctx context.Context) error {
	if p.step.WaitingSince == nil {
		if err := p.tag(ctx); err != nil {
			return err
		}
	}
	// The runs are looked at first: one that has ended well has pushed its image by now.
	failure, buildErr := p.followBuild(ctx)
	digest, err := p.Registry.Digest(ctx, p.target())
	if err != nil {
		return err
	}
	if digest == "" {
		if err := cmp.Or(buildErr, failure); err != nil {
			return err
		}
		return p.awaitCI("push " + p.target().String())
	}
	if kept, err := p.keepIfSame(ctx, p.target().String(), digest); kept || err != nil {
		return err
	}
	p.step.Digest = digest
	return p.finish(ctx, p.step, "built by CI")
}

// intend is stored before a write, so that even after a crash the version is known to be at risk.
func (r *run) intend(ctx context.Context, step *plan.Step) error {
	if step.MayHaveTagged {
		return nil
	}
	step.MayHaveTagged = true
	return r.save(ctx, "", "")
}

func (p *publisher) tag(ctx context.Context) error {
	if err := p.intend(ctx, p.step); err != nil {
		return err
	}
	c := p.component
	var made bool
	var err error
	if p.config.GitHub != nil {
		made, err = p.config.GitHub.CreateTag(ctx, c.Tag, c.Commit)
	} else {
		err = p.Mirrors.With(ctx, p.config.Source, func(repo *gitrepo.Repo) (err error) {
			made, err = repo.CreateTag(ctx, c.Tag, c.Commit)
			return err
		})
	}
	if err != nil {
		return err
	}
	return p.saveIf(ctx, made, "git.tag", fmt.Sprintf("%s of %s is at %s", c.Tag, c.Repo, c.Commit))
}

// keepIfSame ends the step with the baseline's digest if the new image would run
// just as that one does. It refuses an image that must not be shipped.
func (p *publisher) keepIfSame(ctx context.Context, reference, digest string) (kept bool, err error) {
	c := p.component
	history, err := p.Store.History(ctx, p.Project)
	if err != nil {
		return false, fmt.Errorf("%w: %w", errStorage, err)
	}
	if release := history.WithdrawnWith(digest); release != "" {
		return false, fault.Refused.Errorf("%s is the image that came with %s, which was withdrawn", reference, release)
	}
	if !c.MayKeepDigest() {
		return false, nil
	}
	if digest == c.Baseline.Digest && c.Reason == plan.BaseMoved {
		return false, fault.Refused.Errorf("%s is the image of %s again, but its base has moved: it must be built anew, without a cache", reference, c.Baseline.Tag)
	}
	difference, err := p.Registry.Compare(ctx, imageref.ByDigest(c.Image, c.Baseline.Digest), imageref.ByDigest(imageref.Split(reference).Name, digest), p.config.Stamps)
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
