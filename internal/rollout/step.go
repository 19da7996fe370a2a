package rollout

import (
	"context"
	"fmt"

	"github.com/holdfast-release/holdfast/internal/waves"
)

// step does what one snapshot allows. After a write the snapshot is out of date, so it stops there.
func (r *run) step(ctx context.Context) (err error) {
	r.goal = r.Goal
	r.goal.Managed = r.env.Managed // A halt may be cured by setting it.
	r.noticeNewWorkloads()
	if err := r.maintainHolds(ctx); err != nil || r.wrote || r.State == waves.Halted {
		return err
	}
	if r.State == waves.Aborting {
		return r.abort(ctx)
	}
	if r.prerequisites, err = r.readPrerequisites(ctx); err != nil {
		return err
	}
	r.goal.StartAfter = r.prerequisites.startAfter
	if r.Progress.Phase != waves.Holding {
		if err := r.watchTemplates(); err != nil {
			return err
		}
	}
	if !r.Notes.Settled {
		if err := r.hold(ctx, r.goal, r.assess(), r.Notes, r.Progress.Current()); err != nil || r.wrote {
			return err
		}
	}
	if r.Progress.Phase != waves.Resuming {
		if r.State != waves.Running {
			return nil
		}
		return r.apply(ctx)
	}
	if wave := r.Progress.Current(); wave != nil {
		return r.follow(ctx, wave)
	}
	return r.next(ctx)
}

func (r *run) assess() waves.Impact {
	return waves.Assess(r.cluster, r.goal, r.env.Policy, r.Notes.Stage)
}

// noticeNewWorkloads notes the project's workloads that were not there at the start, with their images for a rollback.
func (r *run) noticeNewWorkloads() {
	for _, w := range r.cluster.Workloads {
		if _, seen := r.Notes.Seen[w.Key()]; seen {
			continue
		}
		role := r.goal.RoleOf(w)
		if role == "" {
			continue
		}
		r.notice("%s has appeared since the start.", w.Key())
		r.Notes.Seen[w.Key()] = false
		if role != waves.Managed {
			r.Notes.Previous[w.Key()] = r.goal.Own(w)
		}
	}
}

// maintainHolds counts the holds, and frees those that have scaled to zero. That cannot wait for a halt to end.
func (r *run) maintainHolds(ctx context.Context) error {
	r.Progress.Held = 0
	for _, w := range r.cluster.Workloads {
		if r.holds(w) && w.Paused {
			r.Progress.Held++
		}
	}
	freed, err := r.freeIdle(ctx)
	for _, key := range freed {
		r.notice("%s has scaled to zero, so it is no longer held.", key)
	}
	return err
}

// watchTemplates fails if a template that had the new references has lost them.
func (r *run) watchTemplates() error {
	for _, w := range r.cluster.Workloads {
		wasAtGoal, seen := r.Notes.Seen[w.Key()]
		if !seen {
			continue
		}
		unwritten := r.goal.Unwritten(w)
		if len(unwritten) == 0 {
			r.Notes.Seen[w.Key()] = true
		} else if wasAtGoal {
			return fmt.Errorf("the template of %s has flipped back to %s: something else writes it, "+
				"such as a second controller or a GitOps sync; stop that, then resume",
				w.Key(), listReferences(w.Images.DifferingFrom(unwritten)))
		}
	}
	return nil
}
