package release

import (
	"context"
	"fmt"
	"time"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/registry"
	"github.com/holdfast-release/holdfast/internal/store"
)

// publisher gets one component its image.
type publisher struct {
	*run
	component plan.Component
	config    *config.Component
	step      *plan.Step
}

func (r *run) obtain(ctx context.Context, c plan.Component, step *plan.Step) error {
	component, err := r.project.Component(c.Name)
	if err != nil {
		return err
	}
	p := &publisher{run: r, component: c, config: component, step: step}
	if c.Via == plan.ViaPromote {
		return p.promote(ctx)
	}
	return p.tagAndWait(ctx)
}

func (p *publisher) target() string { return p.component.Image + ":" + p.component.Tag }

func (p *publisher) promote(ctx context.Context) error {
	c := p.component
	if !p.step.MayHaveTagged {
		if kept, err := p.keepIfSame(ctx, c.Candidate.Reference, c.Candidate.Digest); kept || err != nil {
			return err
		}
	}
	if err := p.intend(ctx); err != nil {
		return err
	}
	made, err := p.Registry.Promote(ctx, c.Candidate.Reference, c.Candidate.Digest, c.Image, c.Tag)
	if made {
		err = p.save(ctx, "image.tag", fmt.Sprintf("%s is %s, from %s", p.target(), c.Candidate.Digest, c.Candidate.Reference))
	}
	if err == nil {
		err = p.tag(ctx)
	}
	if err != nil {
		return err
	}
	return p.finish(ctx, c.Candidate.Digest, "promoted from "+c.Candidate.Reference)
}

func (p *publisher) tagAndWait(ctx context.Context) error {
	if p.step.WaitingSince == nil {
		if err := p.tag(ctx); err != nil {
			return err
		}
		now := store.Now()
		p.step.Status, p.step.WaitingSince, p.step.Detail = plan.Waiting, &now, "waiting for CI to push "+p.target()
	}
	digest, err := p.Registry.Digest(ctx, p.target())
	if err != nil {
		return err
	}
	if digest == "" {
		if limit := p.config.Publish.Timeout; time.Since(*p.step.WaitingSince) > limit {
			return fmt.Errorf("CI did not push %s within %s: look at the build of the git tag %s, then retry the release", p.target(), limit, p.component.Tag)
		}
		return nil
	}
	if kept, err := p.keepIfSame(ctx, p.target(), digest); kept || err != nil {
		return err
	}
	return p.finish(ctx, digest, "built by CI")
}

// intend is stored before a write, so that even after a crash the version is known to be at risk.
func (p *publisher) intend(ctx context.Context) error {
	if p.step.MayHaveTagged {
		return nil
	}
	p.step.MayHaveTagged = true
	return p.save(ctx, "", "")
}

func (p *publisher) tag(ctx context.Context) error {
	if err := p.intend(ctx); err != nil {
		return err
	}
	c, made := p.component, false
	err := p.Mirrors.With(ctx, p.config.Source, func(repo *gitrepo.Repo) (err error) {
		made, err = repo.CreateTag(ctx, c.Tag, c.Commit)
		return err
	})
	if err != nil || !made {
		return err
	}
	return p.save(ctx, "git.tag", fmt.Sprintf("%s of %s is at %s", c.Tag, c.Repo, c.Commit))
}

// keepIfSame ends the step with the baseline's digest if the new image would run just as that one does.
func (p *publisher) keepIfSame(ctx context.Context, reference, digest string) (kept bool, err error) {
	c := p.component
	if !c.MayKeepDigest() {
		return false, nil
	}
	if digest == c.Baseline.Digest && c.Reason == plan.BaseMoved {
		return false, fault.Refused.Errorf("%s is the image of %s again, but its base has moved: it must be built anew, without a cache", reference, c.Baseline.Tag)
	}
	difference, err := p.Registry.Compare(ctx, c.Image+"@"+c.Baseline.Digest, registry.Repository(reference)+"@"+digest, p.config.Stamps)
	switch {
	case fault.KindOf(err) == fault.Unavailable:
		return false, err
	case err != nil:
		p.step.Comparison = "it could not be compared with " + c.Baseline.Tag + ", so it counts as new: " + err.Error()
	case difference != nil:
		p.step.Comparison = "against " + c.Baseline.Tag + ", " + difference.String()
	default:
		return true, p.finish(ctx, "", "the same files and settings as "+c.Baseline.Tag+", whose digest stays")
	}
	return false, ctx.Err()
}

func (p *publisher) finish(ctx context.Context, digest, detail string) error {
	p.step.Status, p.step.Digest, p.step.Detail = plan.Done, digest, detail
	return p.save(ctx, "", "")
}
