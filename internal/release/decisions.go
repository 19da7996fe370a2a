package release

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
)

// propose starts a frozen plan on its way: to its approvers, if the project has any.
func propose(r *store.Release, by access.Actor, project *config.Project) {
	r.State, r.Proposer = plan.Running, by.Name
	if r.Progress.Approvals, r.Progress.ApprovalsNeeded = nil, project.Approvals; project.Approvals > 0 {
		r.State = plan.Proposed
	}
}

// Approve adds a manager's approval. If a plan's id is given, it must be that of the frozen plan.
func (s *Service) Approve(ctx context.Context, by access.Actor, project *config.Project, name, planID string) (View, error) {
	return s.change(ctx, by, project, name, func(r *store.Release) (string, string, error) {
		switch {
		case planID != "" && planID != r.Plan.ID:
			return "", "", fault.Refused.Errorf("the plan of %s is now %s, not %s: look at it again", r.Version, r.Plan.ID, planID)
		case by.Name == r.Proposer:
			return "", "", fault.Refused.Errorf("%s proposed %s, so another manager must approve it", by.Name, r.Version)
		case slices.ContainsFunc(r.Progress.Approvals, func(d plan.Decision) bool { return d.By == by.Name }):
			return "", "", nil
		case r.State != plan.Proposed:
			return "", "", fault.Refused.Errorf("%s is %s, and does not wait for approval", r.Version, r.State)
		}
		r.Progress.Approvals = append(r.Progress.Approvals, plan.Decision{By: by.Name, At: store.Now()})
		if len(r.Progress.Approvals) >= r.Progress.ApprovalsNeeded {
			r.State = plan.Running
		}
		return "release.approve", "plan " + r.Plan.ID, nil
	})
}

// Withdraw takes a published release out of use. It stays on record, and so do its tags.
func (s *Service) Withdraw(ctx context.Context, by access.Actor, project *config.Project, name, reason string) (View, error) {
	if strings.TrimSpace(reason) == "" {
		return View{}, fault.Invalid.Errorf("a withdrawal needs a reason")
	}
	return s.change(ctx, by, project, name, func(r *store.Release) (string, string, error) {
		if r.State == plan.Withdrawn {
			return "", "", nil
		}
		if r.State != plan.Published {
			return "", "", fault.Refused.Errorf("%s is %s: only a published release can be withdrawn, and another is cancelled", r.Version, r.State)
		}
		r.State, r.Progress.Withdrawal = plan.Withdrawn, &plan.Decision{By: by.Name, At: store.Now(), Reason: reason}
		return "release.withdraw", reason, nil
	})
}

// Replan freezes the lead again at its branch's head, after it moved under a write-back. The other components keep
// their images, and approvals start over. With dryRun it only shows the result; with a plan's id, it must give that plan.
func (s *Service) Replan(ctx context.Context, by access.Actor, project *config.Project, name, planID string, dryRun bool) (View, error) {
	return s.change(ctx, by, project, name, func(r *store.Release) (string, string, error) {
		lead := r.Plan.Lead()
		if lead == nil || r.State != plan.Failed || r.Progress.Step(plan.ImageStep, lead.Name).MayHaveTagged {
			return "", "", fault.Refused.Errorf("only a failed release whose lead has no tag yet can be planned again, and %s is not one", r.Version)
		}
		fresh, err := s.Plan(ctx, project, r.Request)
		if err != nil {
			return "", "", err
		}
		if fresh.Lead() == nil || fresh.Lead().Name != lead.Name {
			return "", "", fault.Refused.Errorf("%s is no longer the lead", lead.Name)
		}
		others := func(problem plan.Problem) bool { return problem.Component != lead.Name && problem.Component != "" }
		*lead, r.Plan.Conflicts, r.Plan.Gaps = *fresh.Lead(), slices.DeleteFunc(fresh.Conflicts, others), slices.DeleteFunc(fresh.Gaps, others)
		r.Plan.Identify()
		if err := s.previewWriteBack(ctx, project, &r.Plan, r.Progress.Entries(r.Plan)); err != nil || dryRun {
			return "", "", err
		}
		if err := admit(by, r.Plan, Order{PlanID: planID, Acknowledge: true}); err != nil {
			return "", "", err
		}
		if err := s.checkResumable(ctx, project, r); err != nil {
			return "", "", err
		}
		s.closePullRequest(ctx, project, r)
		for _, step := range []*plan.Step{r.Progress.Step(plan.WriteBackStep, ""), r.Progress.Step(plan.ImageStep, lead.Name)} {
			if step != nil {
				*step = plan.Step{Kind: step.Kind, Component: step.Component}
			}
		}
		reset(r)
		propose(r, by, project)
		return replanAction, fmt.Sprintf("plan %s, with %s at %s", r.Plan.ID, lead.Name, lead.Commit), nil
	})
}

const replanAction = "release.replan"

// closePullRequest tidies up after a write-back that is given up. If it cannot, the pull request is merely stale.
func (s *Service) closePullRequest(ctx context.Context, project *config.Project, r *store.Release) {
	step := r.Progress.Step(plan.WriteBackStep, "")
	if step == nil || step.PullRequest == 0 || project.WriteBack == nil || project.WriteBack.GitHub == nil {
		return
	}
	if err := project.WriteBack.GitHub.ClosePull(ctx, step.PullRequest); err != nil {
		step.Detail = "its pull request is still open: " + err.Error()
	}
}
