package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
)

// Cancel ends a release that is not published, and lists what stays of it.
// Tags that it made stay, and then its version cannot be used again.
func (s *Service) Cancel(ctx context.Context, by access.Actor, project *config.Project, name string) (View, error) {
	if err := by.Authorise(access.CancelRelease, project.Name); err != nil {
		return View{}, err
	}
	return s.decide(ctx, by, project, name, func(e *engine, r *store.Release) error { return e.cancel(ctx, r, by) })
}

// cancel stores the end before it tidies up, so that no host can block it. A repeat only tidies up again.
func (e *engine) cancel(ctx context.Context, r *store.Release, by access.Actor) error {
	if !isDue(access.CancelRelease, r.State) && !isReached(access.CancelRelease, r.State) {
		return fault.Refused.Errorf("%s was published, and a published release never changes: withdraw it instead", r.Version)
	}
	tagsLeft := e.tagsLeft(ctx, r)
	if r.State != plan.Cancelled {
		r.State = plan.Cancelled
		r.HoldsVersion = slices.ContainsFunc(r.Progress.Steps, func(step plan.Step) bool { return step.MayHaveTagged })
		r.Progress.Leftovers = slices.Concat(tagsLeft, []plan.Leftover{notTidied})
		made := change{event.ReleaseCancelled, "it had made no tag"}
		if r.HoldsVersion {
			made.detail = "it had made a tag, so the version cannot be used again"
		}
		if err := e.keep(ctx, r, by, made); err != nil {
			return err
		}
	}
	r.Progress.Leftovers = slices.Concat(tagsLeft, e.writeBackLeft(ctx, r))
	if step := r.Progress.Step(plan.AnnounceStep, ""); step != nil && step.MayHaveWritten {
		return e.retract(ctx, r, by, "**Cancelled.** Do not use this release.")
	}
	return e.ledger.Keep(ctx, entry{Release: r})
}

// tagsLeft looks for the tags that a release may have made. A step that surely made none is marked so.
func (e *engine) tagsLeft(ctx context.Context, r *store.Release) (left []plan.Leftover) {
	ctx, cancel := context.WithTimeout(ctx, tidyTimeout)
	defer cancel()
	for i := range r.Progress.Steps {
		step := &r.Progress.Steps[i]
		if !step.MayHaveTagged {
			continue
		}
		found := e.tagsOfStep(ctx, r, *step)
		if len(found) == 0 && step.Status != plan.Done && step.Dispatch == nil && r.State != plan.Cancelled {
			step.MayHaveTagged = false
		}
		for _, one := range found {
			// Components of one repository share a git tag.
			if !slices.Contains(left, one) {
				left = append(left, one)
			}
		}
	}
	return left
}

func (e *engine) tagsOfStep(ctx context.Context, r *store.Release, step plan.Step) (left []plan.Leftover) {
	c := r.Plan.Component(step.Component)
	var commit string
	if step.Kind == plan.ImageStep {
		var err error
		commit, err = e.outside.GitTag(ctx, e.repository(&r.Plan, c.Name), r.Version)
		if commit != "" || err != nil {
			what := fmt.Sprintf("The git tag %s of %s", r.Version, c.Repo)
			undo := fmt.Sprintf("It is harmless. To remove it: git push --delete %s refs/tags/%s", c.Repo, r.Version)
			left = append(left, leftover(plan.LeftGitTag, what, "is at "+commit, undo, err))
		}
	}
	tag := imageref.ByTag(c.Image, r.Version)
	digest, err := e.outside.Digest(ctx, tag)
	switch {
	case digest != "" || err != nil:
		const undo = "To remove it, delete the tag alone in the registry: a release may ship the same digest."
		left = append(left, leftover(plan.LeftImageTag, "The image tag "+tag.String(), "is "+digest, undo, err))
	case commit != "" && c.BuiltFromTag():
		left = append(left, plan.Leftover{
			Kind:    plan.LeftBuild,
			Message: fmt.Sprintf("CI may still push %s.", tag),
			Undo:    "Stop " + cmp.Or(step.URL, "the build of the git tag") + " if it is still going.",
		})
	}
	return left
}
