package release

import (
	"context"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
)

// change applies a decision to a release, between two of its steps. An empty action means that nothing was to be done.
func (s *Service) change(ctx context.Context, by access.Actor, project *config.Project, name string, decide func(*store.Release) (action, detail string, err error)) (View, error) {
	unlock, err := s.lock(ctx, project)
	if err != nil {
		return View{}, err
	}
	defer unlock()
	r, err := s.load(ctx, project, name)
	if err == nil {
		err = r.Understood()
	}
	if err != nil {
		return View{}, err
	}
	action, detail, err := decide(r)
	if err != nil || action == "" {
		return viewOf(r), err
	}
	r.DueAt = store.Now()
	err = s.Store.Transaction(ctx, func(tx *store.Store) error {
		save := tx.SaveRelease
		if action == replanAction {
			save = tx.ReplacePlan
		}
		if err := save(ctx, r); err != nil {
			return err
		}
		if r.State == plan.Withdrawn {
			if err := s.Request(ctx, tx, project); err != nil { // The baseline has moved.
				return err
			}
		}
		return s.register(ctx, tx, r, by, action, detail)
	})
	return viewOf(r), err
}

// Retry sets a failed release going again, with its frozen plan and fresh time limits.
func (s *Service) Retry(ctx context.Context, by access.Actor, project *config.Project, name string) (View, error) {
	return s.change(ctx, by, project, name, func(r *store.Release) (string, string, error) {
		if r.State == plan.Cancelled {
			return "", "", fault.Refused.Errorf("%s was cancelled, so it cannot be retried", r.Version)
		}
		if r.State != plan.Failed {
			return "", "", nil
		}
		if err := s.checkResumable(ctx, project, r); err != nil {
			return "", "", err
		}
		reset(r)
		r.State = plan.Running
		return "release.retry", "", nil
	})
}

// reset gives the unfinished steps a fresh start. A dispatch whose answer was lost stays, or it would be sent twice.
func reset(r *store.Release) {
	r.Progress.Trouble, r.Progress.Notes = plan.Trouble{}, ""
	for i := range r.Progress.Steps {
		if step := &r.Progress.Steps[i]; step.Status != plan.Done {
			if step.Status == plan.Stopped {
				step.Dispatch = nil
			}
			step.Status, step.Detail, step.WaitingSince = plan.Pending, "", nil
		}
	}
}

// Cancel ends a release that is not published. Tags that it made stay, and then its version is spent.
func (s *Service) Cancel(ctx context.Context, by access.Actor, project *config.Project, name string) (View, error) {
	return s.change(ctx, by, project, name, func(r *store.Release) (string, string, error) {
		if r.PublishedAt != nil {
			return "", "", fault.Refused.Errorf("%s is published, and a published release never changes: withdraw it instead", r.Version)
		}
		if r.State == plan.Cancelled {
			return "", "", nil
		}
		r.State, r.HoldsVersion = plan.Cancelled, false
		for i := range r.Progress.Steps {
			if step := &r.Progress.Steps[i]; step.MayHaveTagged {
				step.MayHaveTagged = step.Status == plan.Done || s.mayHaveTag(ctx, project, step.Component, r.Version)
				r.HoldsVersion = r.HoldsVersion || step.MayHaveTagged
			}
		}
		s.closePullRequest(ctx, project, r)
		if r.HoldsVersion {
			return "release.cancel", "it had made a tag, so the version is spent", nil
		}
		return "release.cancel", "it had made no tag", nil
	})
}

// mayHaveTag is false only if both git and the registry say that the version's tag is not there.
func (s *Service) mayHaveTag(ctx context.Context, project *config.Project, name, tag string) bool {
	commit, digest, err := s.tagsOf(ctx, project, name, tag)
	return commit != "" || digest != "" || err != nil
}
