package release

import (
	"context"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
)

// Approve adds a manager's approval. If a plan's id is given, it must be that of the frozen plan.
func (s *Service) Approve(
	ctx context.Context, by access.Actor, project *config.Project, name, planID string,
) (View, error) {
	if err := by.Authorise(access.ApproveRelease, project.Name); err != nil {
		return View{}, err
	}
	return s.decide(ctx, by, project, name, func(r *store.Release) (change, error) {
		return approve(r, by, planID)
	})
}

func approve(r *store.Release, by access.Actor, planID string) (change, error) {
	switch {
	case planID != "" && planID != r.Plan.ID:
		return change{}, fault.Refused.Errorf(
			"the plan of %s is now %s, not %s: look at it again", r.Version, r.Plan.ID, planID)
	case by.Name == r.Proposer:
		return change{}, fault.Refused.Errorf("%s proposed %s, so another manager must approve it", by.Name, r.Version)
	case hasApproved(r, by):
		return change{}, nil
	case r.State != plan.Proposed:
		return change{}, fault.Refused.Errorf("%s is %s, and does not wait for approval", r.Version, r.State)
	}
	r.Progress.Approvals = append(r.Progress.Approvals, plan.Decision{By: by.Name, At: store.Now()})
	if len(r.Progress.Approvals) >= r.Progress.ApprovalsNeeded {
		r.State = plan.Running
	}
	return change{event.ReleaseApproved, "plan " + r.Plan.ID}, nil
}

func hasApproved(r *store.Release, by access.Actor) bool {
	return slices.ContainsFunc(r.Progress.Approvals, func(d plan.Decision) bool { return d.By == by.Name })
}

// Withdraw takes a published release out of use. It stays on record, and so do its tags.
func (s *Service) Withdraw(
	ctx context.Context, by access.Actor, project *config.Project, name, reason string,
) (View, error) {
	if err := by.Authorise(access.WithdrawRelease, project.Name); err != nil {
		return View{}, err
	}
	if strings.TrimSpace(reason) == "" {
		return View{}, fault.Invalid.Errorf("a withdrawal needs a reason")
	}
	return s.decide(ctx, by, project, name, func(r *store.Release) (change, error) { return withdraw(r, by, reason) })
}

func withdraw(r *store.Release, by access.Actor, reason string) (change, error) {
	if r.State == plan.Withdrawn {
		return change{}, nil
	}
	if r.State != plan.Published {
		return change{}, fault.Refused.Errorf(
			"%s is %s: only a published release can be withdrawn, and another is cancelled", r.Version, r.State)
	}
	r.State = plan.Withdrawn
	r.Progress.Withdrawal = &plan.Decision{By: by.Name, At: store.Now(), Reason: reason}
	return change{event.ReleaseWithdrawn, reason}, nil
}

// Retry sets a failed release going again, with its frozen plan and fresh time limits.
func (s *Service) Retry(ctx context.Context, by access.Actor, project *config.Project, name string) (View, error) {
	if err := by.Authorise(access.RetryRelease, project.Name); err != nil {
		return View{}, err
	}
	return s.decide(ctx, by, project, name, func(r *store.Release) (change, error) {
		if r.State == plan.Cancelled {
			return change{}, fault.Refused.Errorf("%s was cancelled, so it cannot be retried", r.Version)
		}
		if r.State != plan.Failed {
			return change{}, nil
		}
		if err := s.checkResumable(ctx, project, r); err != nil {
			return change{}, err
		}
		reset(r)
		r.State = plan.Running
		return change{kind: event.ReleaseRetried}, nil
	})
}

// reset gives the unfinished steps a fresh start.
func reset(r *store.Release) {
	r.Progress.Trouble = plan.Trouble{}
	r.Progress.Notes = ""
	for i := range r.Progress.Steps {
		step := &r.Progress.Steps[i]
		if step.Status == plan.Done {
			continue
		}
		// Any other step may have a dispatch whose answer was lost, and that must not be sent twice.
		if step.Status == plan.Stopped {
			step.Dispatch = nil
		}
		step.Status = plan.Pending
		step.Detail = ""
		step.WaitingSince = nil
	}
}

// Cancel ends a release that is not published. Tags that it made stay, and then its version cannot be used again.
func (s *Service) Cancel(ctx context.Context, by access.Actor, project *config.Project, name string) (View, error) {
	if err := by.Authorise(access.CancelRelease, project.Name); err != nil {
		return View{}, err
	}
	return s.decide(ctx, by, project, name, func(r *store.Release) (change, error) {
		if r.PublishedAt != nil {
			return change{}, fault.Refused.Errorf(
				"%s is published, and a published release never changes: withdraw it instead", r.Version)
		}
		if r.State == plan.Cancelled {
			return change{}, nil
		}
		r.State = plan.Cancelled
		r.HoldsVersion = false
		for i := range r.Progress.Steps {
			step := &r.Progress.Steps[i]
			if step.MayHaveTagged && step.Status != plan.Done {
				step.MayHaveTagged = s.mayHaveTag(ctx, project, step.Component, r.Version)
			}
			if step.MayHaveTagged {
				r.HoldsVersion = true
			}
		}
		s.abandonWriteBack(ctx, project, r)
		if r.HoldsVersion {
			return change{event.ReleaseCancelled, "it had made a tag, so the version cannot be used again"}, nil
		}
		return change{event.ReleaseCancelled, "it had made no tag"}, nil
	})
}

// mayHaveTag is false only if both git and the registry say that the version's tag is not there.
func (s *Service) mayHaveTag(ctx context.Context, project *config.Project, name, tag string) bool {
	found, err := s.lookUpTags(ctx, project, name, tag)
	return found != (tags{}) || err != nil
}
