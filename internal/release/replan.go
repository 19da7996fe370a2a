package release

import (
	"context"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
)

// Replan freezes the lead again at its branch's head, after it moved under a write-back.
// The other components keep their images, and approvals start over.
// With dryRun it only shows the result; with a plan's id, it must give that plan.
func (s *Service) Replan(
	ctx context.Context, by access.Actor, project *config.Project, name, planID string, dryRun bool,
) (View, error) {
	if err := by.Authorise(access.ReplanRelease, project.Name); err != nil {
		return View{}, err
	}
	return s.decide(ctx, by, project, name, func(r *store.Release) (change, error) {
		if err := s.planLeadAgain(ctx, project, r); err != nil || dryRun {
			return change{}, err
		}
		if err := admit(by, r.Plan, Order{PlanID: planID, Acknowledge: true}); err != nil {
			return change{}, err
		}
		if err := s.checkResumable(ctx, project, r); err != nil {
			return change{}, err
		}
		s.abandonWriteBack(ctx, project, r)
		lead := r.Plan.Lead()
		forget(r.Progress.Step(plan.WriteBackStep, ""))
		forget(r.Progress.Step(plan.ImageStep, lead.Name))
		reset(r)
		propose(r, by, project)
		return change{event.ReleaseReplanned, fmt.Sprintf("plan %s, with %s at %s", r.Plan.ID, lead.Name, lead.Commit)}, nil
	})
}

// canReplan reports whether a release has failed before its lead got a tag.
func canReplan(r *store.Release) bool {
	lead := r.Plan.Lead()
	return lead != nil && r.State == plan.Failed && !r.Progress.Step(plan.ImageStep, lead.Name).MayHaveTagged
}

// planLeadAgain replaces the lead and the write-back in a release's plan, in memory.
func (s *Service) planLeadAgain(ctx context.Context, project *config.Project, r *store.Release) error {
	if !canReplan(r) {
		return fault.Refused.Errorf(
			"only a failed release whose lead has no tag yet can be planned again, and %s is not one", r.Version)
	}
	fresh, err := s.Watch.Plan(ctx, project, r.Request)
	if err != nil {
		return err
	}
	lead := r.Plan.Lead()
	if fresh.Lead() == nil || fresh.Lead().Name != lead.Name {
		return fault.Refused.Errorf("%s is no longer the lead", lead.Name)
	}
	*lead = *fresh.Lead()
	isOfAnother := func(problem plan.Problem) bool { return problem.Component != lead.Name && problem.Component != "" }
	r.Plan.Conflicts = slices.DeleteFunc(fresh.Conflicts, isOfAnother)
	r.Plan.Gaps = slices.DeleteFunc(fresh.Gaps, isOfAnother)
	r.Plan.Identify()
	return s.previewWriteBack(ctx, project, &r.Plan, matrixSoFar(project, r))
}

// forget drops all that came of a step, if there is one.
func forget(step *plan.Step) {
	if step != nil {
		*step = plan.Step{Kind: step.Kind, Component: step.Component}
	}
}
