package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// hold pauses the Deployments that would otherwise restart unpaced, but for those of the current wave.
func (s *site) hold(ctx context.Context, goal waves.Goal, impact waves.Impact, notes waves.Notes, current *waves.Run) (again error) {
	for _, e := range impact.Workloads {
		w := e.Workload()
		needed := e.Moves()
		if goal.External {
			// The other program may spell any reference anew, and would wait for ever on a paused controller.
			needed = (needed || notes.WritesConfig && e.Role == waves.Managed) && e.Role != waves.Controller
		}
		if !needed || w.Kind != waves.Deployment || w.Paused || w.Replicas == 0 || e.Pods == 0 || current != nil && slices.Contains(current.Workloads, w.Key()) {
			continue
		}
		edit := kube.Edit{Hold: s.holder()}
		if e.Role != waves.Managed && w.Saved == nil {
			edit.Save = goal.Own(w)
		}
		if err := s.edit(ctx, w, edit); errors.Is(err, kube.ErrChanged) {
			again = err // One busy Deployment must not keep the rest from being held.
		} else if err != nil {
			return err
		}
	}
	return again
}

// writeConfig saves the previous references and writes the new ones, in one write.
func (s *site) writeConfig(ctx context.Context, goal waves.Goal, notes waves.Notes) error {
	if !notes.WritesConfig {
		return nil
	}
	references, saved := goal.Configured, s.cluster.ConfigMap.Saved
	if goal.External {
		references = nil
	}
	// A rollback keeps what the rollout that it undoes has saved.
	if saved == nil {
		saved = notes.Before
	}
	return s.configure(ctx, goal.Components, references, saved)
}

// unwritten returns the images that Holdfast itself has yet to set on a workload, or nil.
func (s *site) unwritten(goal waves.Goal, w waves.Workload) waves.Images {
	if goal.External || w.Kind != waves.Deployment || w.IsPausedByOthers() || goal.RoleOf(w) == waves.Managed {
		return nil
	}
	if images := goal.Unwritten(w); len(images) > 0 {
		return images
	}
	return nil
}

// afterHolding saves and writes the configuration, now that all is held.
func (r *run) afterHolding(ctx context.Context) error {
	if err := r.stillStands(ctx); err != nil {
		return err
	}
	// A controller that is to be upgraded from outside is not held, but must be restorable too.
	for _, w := range r.cluster.Workloads {
		if r.goal.External && w.Saved == nil && w.Kind == waves.Deployment && r.goal.RoleOf(w) == waves.Controller && len(r.goal.Unwritten(w)) > 0 {
			return r.edit(ctx, w, kube.Edit{Save: r.goal.Own(w)})
		}
	}
	if err := r.writeConfig(ctx, r.goal, r.Notes); err != nil {
		return err
	}
	// A bad template whose pods were refused would make them as soon as a wave of the rollback frees some room.
	if r.goal.Back {
		if err := r.setQuietly(ctx); err != nil {
			return err
		}
	}
	r.Progress.Phase = waves.Applying
	return nil
}

func (r *run) apply(ctx context.Context) error {
	if r.Progress.Phase == waves.Holding {
		return r.afterHolding(ctx)
	}
	if lacking := r.lacking(r.goal, func(w waves.Workload) bool { return w.Kind == waves.Deployment }); r.goal.External && len(lacking) > 0 {
		r.Progress.Detail = fmt.Sprintf("The holds are in place: sync %s now. Waiting until it reaches %s.", describe(r.Rollout), some(lacking))
		return nil
	}
	r.Progress.Phase = waves.Resuming
	return nil
}

// stillStands keeps a release that is withdrawn meanwhile from going any further.
func (r *run) stillStands(ctx context.Context) error {
	releases, err := r.service.catalogue(ctx, r.project)
	if err != nil || r.goal.Back || slices.Contains(releases.standing(), r.Version) {
		return storing(err)
	}
	return fmt.Errorf("%s has been withdrawn", r.Version)
}

// lacking returns the workloads, among some, whose templates are not at the goal.
func (s *site) lacking(goal waves.Goal, among func(waves.Workload) bool) (keys []string) {
	for _, w := range s.cluster.Workloads {
		if among(w) && !w.IsPausedByOthers() && len(goal.Unwritten(w)) > 0 {
			keys = append(keys, w.Key())
		}
	}
	return keys
}
