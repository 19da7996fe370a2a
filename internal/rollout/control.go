package rollout

import (
	"context"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// change applies a decision to an environment's rollout, between two of its steps. Its job is still looking, so none is queued.
func (s *Service) change(ctx context.Context, by access.Actor, project *config.Project, environment, verb string, decide func(*store.Rollout) error) (view View, err error) {
	err = s.exclusively(ctx, project, environment, func(_ *config.Environment, r *store.Rollout) error {
		if !isActive(r) {
			return fault.Refused.Errorf("no rollout is under way in %s, so there is none to %s", environment, verb)
		}
		was := r.State
		err := decide(r)
		if err == nil && r.State != was {
			err = s.announce(ctx, by, r, verb)
		}
		view = viewOf(r)
		return err
	})
	return view, err
}

func (s *Service) announce(ctx context.Context, by access.Actor, r *store.Rollout, verb string) error {
	r.Progress.Error, r.Progress.Detail, r.Notes.FailingSince = "", "", time.Time{}
	return s.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.SaveRollout(ctx, r); err != nil {
			return err
		}
		return tx.Audit(ctx, auditOf(by, r, "rollout."+verb, describe(r)))
	})
}

// Pause lets the current wave finish, and starts no other.
func (s *Service) Pause(ctx context.Context, by access.Actor, project *config.Project, environment string) (View, error) {
	return s.change(ctx, by, project, environment, "pause", func(r *store.Rollout) error {
		if r.State == waves.Running {
			r.State = waves.Paused
		}
		return notAborting(r)
	})
}

func notAborting(r *store.Rollout) error {
	if r.State == waves.Aborting {
		return fault.Refused.Errorf("rollout %d is being aborted, which cannot be stopped half-way", r.ID)
	}
	return nil
}

// Resume goes on after a pause, the gate or a halt.
func (s *Service) Resume(ctx context.Context, by access.Actor, project *config.Project, environment string) (View, error) {
	return s.change(ctx, by, project, environment, "resume", func(r *store.Rollout) error {
		if err := notAborting(r); err != nil {
			return err
		}
		if r.State == waves.Halted {
			// Anything may have been done by hand meanwhile, so every step is taken again. Those that hold cost nothing.
			r.Progress.Phase, r.Notes.Settled, r.Notes.Resumed = waves.Holding, false, false
			for key := range r.Notes.Seen {
				r.Notes.Seen[key] = false
			}
		}
		r.State, r.Notes.GatePassed = waves.Running, r.Notes.GatePassed || r.State == waves.Gated
		return nil
	})
}

// Abort restores the previous references and then frees every hold. Workloads that had moved go back at once; Rollback paces them.
func (s *Service) Abort(ctx context.Context, by access.Actor, project *config.Project, environment string) (View, error) {
	return s.change(ctx, by, project, environment, "abort", func(r *store.Rollout) error {
		r.State = waves.Aborting
		return nil
	})
}
