package rollout

import (
	"context"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// command is something that a person tells a running rollout.
type command struct {
	verb   string
	action access.Action
	kind   event.Kind
	// apply changes the rollout in memory, or refuses to.
	apply func(*store.Rollout) error
}

// Pause lets the current wave finish, and starts no other.
func (s *Service) Pause(
	ctx context.Context, by access.Actor, project *config.Project, environment string,
) (View, error) {
	return s.control(ctx, by, project, environment, command{"pause", access.PauseRollout, event.RolloutPaused, pause})
}

// Resume goes on after a pause, the gate or a halt.
func (s *Service) Resume(
	ctx context.Context, by access.Actor, project *config.Project, environment string,
) (View, error) {
	return s.control(ctx, by, project, environment, command{"resume", access.ResumeRollout, event.RolloutResumed, resume})
}

// Abort restores the previous references and then frees every hold.
// Workloads that had moved go back at once; Rollback paces them.
func (s *Service) Abort(
	ctx context.Context, by access.Actor, project *config.Project, environment string,
) (View, error) {
	return s.control(ctx, by, project, environment, command{"abort", access.AbortRollout, event.RolloutAborting, abort})
}

// control applies a command between two of a rollout's steps. The rollout's job is still running, so none is queued.
func (s *Service) control(
	ctx context.Context, by access.Actor, project *config.Project, environment string, c command,
) (view View, err error) {
	if err := by.Authorise(c.action, project.Name); err != nil {
		return View{}, err
	}
	err = s.exclusively(ctx, project, environment, func(_ *config.Environment, r *store.Rollout) error {
		if !isActive(r) {
			return fault.Refused.Errorf("no rollout is under way in %s, so there is none to %s", environment, c.verb)
		}
		was := r.State
		err := c.apply(r)
		if err == nil && r.State != was {
			err = s.saveCommand(ctx, by, r, c.kind)
		}
		view = viewOfNewest(r, by)
		return err
	})
	return view, err
}

// saveCommand stores a change of state that someone asked for. Errors and time limits start afresh.
func (s *Service) saveCommand(ctx context.Context, by access.Actor, r *store.Rollout, kind event.Kind) error {
	clearError(r)
	setDetail(r, "")
	return s.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.SaveRollout(ctx, r); err != nil {
			return err
		}
		return tx.Audit(ctx, eventOf(r, by, kind, titleOf(r)))
	})
}

func pause(r *store.Rollout) error {
	if r.State == waves.Running {
		r.State = waves.Paused
	}
	return checkNotAborting(r)
}

func resume(r *store.Rollout) error {
	if err := checkNotAborting(r); err != nil {
		return err
	}
	if r.State == waves.Halted {
		// Anything may have been done by hand meanwhile, so every step is taken again.
		// Repeating a finished step writes nothing.
		r.Progress.Phase = waves.Holding
		r.Notes.Settled = false
		r.Notes.Resumed = false
		for key := range r.Notes.Seen {
			r.Notes.Seen[key] = false
		}
	}
	if r.State == waves.Gated {
		r.Notes.GatePassed = true
	}
	r.State = waves.Running
	return nil
}

func abort(r *store.Rollout) error {
	r.State = waves.Aborting
	return nil
}

func checkNotAborting(r *store.Rollout) error {
	if r.State == waves.Aborting {
		return fault.Refused.Errorf("rollout %d is being aborted, which cannot be stopped half-way", r.ID)
	}
	return nil
}
