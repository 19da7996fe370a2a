package rollout

import (
	"context"
	"fmt"

	"github.com/holdfast-release/holdfast/internal/waves"
)

// step does what one look at the cluster allows. After a write the look is out of date, so it stops there.
func (r *run) step(ctx context.Context) (err error) {
	r.goal = r.Goal
	r.goal.Managed = r.env.Managed // A halt may be cured by setting it.
	if err := r.tend(ctx); err != nil || r.wrote || r.State == waves.Halted {
		return err
	}
	if r.State == waves.Aborting {
		return r.abort(ctx)
	}
	if r.gates, err = r.readGates(ctx); err != nil {
		return err
	}
	r.goal.StartAfter = r.gates.startAfter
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

// tend does what cannot wait for a halt to end.
func (r *run) tend(ctx context.Context) error {
	r.Progress.Held = 0
	for _, w := range r.cluster.Workloads {
		if r.holds(w) && w.Paused {
			r.Progress.Held++
		}
		if _, seen := r.Notes.Seen[w.Key()]; seen {
			continue
		}
		if role := r.goal.RoleOf(w); role != "" {
			r.notice("%s has appeared since the start.", w.Key())
			if r.Notes.Seen[w.Key()] = false; role != waves.Managed {
				r.Notes.Previous[w.Key()] = r.goal.Own(w)
			}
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
		reached, seen := r.Notes.Seen[w.Key()]
		if !seen {
			continue
		}
		unwritten := r.goal.Unwritten(w)
		if r.Notes.Seen[w.Key()] = reached || len(unwritten) == 0; reached && len(unwritten) > 0 {
			return fmt.Errorf("the template of %s has flipped back to %s: something else writes it, such as a second controller or a GitOps sync; stop that, then resume",
				w.Key(), spell(w.Images.Beyond(unwritten)))
		}
	}
	return nil
}
