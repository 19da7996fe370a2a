package release

import (
	"context"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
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
	if err != nil {
		return View{}, err
	}
	action, detail, err := decide(r)
	if err != nil || action == "" {
		return viewOf(r), err
	}
	r.DueAt = store.Now()
	err = s.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.SaveRelease(ctx, r); err != nil {
			return err
		}
		return s.announce(ctx, tx, r, by, action, detail)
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
		history, err := s.Store.History(ctx, project.Name)
		if err != nil {
			return "", "", err
		}
		r.State, r.Progress = plan.Running, plan.Progress{Steps: r.Progress.Steps}
		for i := range r.Progress.Steps {
			if step := &r.Progress.Steps[i]; step.Status != plan.Done {
				step.Status, step.Detail, step.WaitingSince = plan.Pending, "", nil
			}
		}
		return "release.retry", "", checkIdle(history)
	})
}

// Cancel ends a release that is not published. Tags that it made stay, and then its version is spent.
func (s *Service) Cancel(ctx context.Context, by access.Actor, project *config.Project, name string) (View, error) {
	return s.change(ctx, by, project, name, func(r *store.Release) (string, string, error) {
		if r.PublishedAt != nil {
			return "", "", fault.Refused.Errorf("%s is published, and a published release never changes", r.Version)
		}
		if r.State == plan.Cancelled {
			return "", "", nil
		}
		r.State, r.HoldsVersion = plan.Cancelled, false
		for _, c := range r.Plan.Components {
			if step := r.Progress.Step(c.Name); step != nil && step.MayHaveTagged {
				step.MayHaveTagged = step.Status == plan.Done || s.mayHaveTag(ctx, project, c)
				r.HoldsVersion = r.HoldsVersion || step.MayHaveTagged
			}
		}
		if r.HoldsVersion {
			return "release.cancel", "it had made a tag, so the version is spent", nil
		}
		return "release.cancel", "it had made no tag", nil
	})
}

// mayHaveTag is false only if both git and the registry say that the version's tag is not there.
func (s *Service) mayHaveTag(ctx context.Context, project *config.Project, c plan.Component) (found bool) {
	component, err := project.Component(c.Name)
	if err != nil {
		return true
	}
	if digest, err := s.Registry.Digest(ctx, c.Image+":"+c.Tag); digest != "" || err != nil {
		return true
	}
	err = s.Mirrors.With(ctx, component.Source, func(repo *gitrepo.Repo) (err error) {
		_, found, err = repo.Tag(c.Tag)
		return err
	})
	return found || err != nil
}
