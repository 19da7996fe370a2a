package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/runner"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// hold pauses the Deployments that would otherwise restart all at once, except those of the current wave.
func (s *snapshot) hold(
	ctx context.Context, goal waves.Goal, impact waves.Impact, notes waves.Notes, current *waves.Run,
) error {
	var tryAgain error
	for _, e := range impact.Workloads {
		w := e.Workload()
		inWave := current != nil && slices.Contains(current.Workloads, w.Key())
		if inWave || !needsHold(goal, notes, e) {
			continue
		}
		edit := kube.Edit{Hold: s.holder()}
		if e.Role != waves.Managed && w.Saved == nil {
			edit.Save = goal.Own(w)
		}
		err := s.edit(ctx, w, edit)
		if errors.Is(err, kube.ErrChanged) {
			tryAgain = err // One busy Deployment must not keep the rest from being held.
		} else if err != nil {
			return err
		}
	}
	return tryAgain
}

func needsHold(goal waves.Goal, notes waves.Notes, e waves.Effect) bool {
	w := e.Workload()
	if !w.Kind.CanBeHeld() || w.Paused || w.Replicas == 0 || e.Pods == 0 {
		return false
	}
	if !goal.External {
		return e.Moves()
	}
	// A GitOps tool would wait for ever on a paused controller.
	if e.Role == waves.Controller {
		return false
	}
	// It may also spell any reference in the ConfigMap anew, which restarts the pods too.
	return e.Moves() || notes.WritesConfig && e.Role == waves.Managed
}

// writeConfig saves the previous references and writes the new ones, in one write.
func (s *snapshot) writeConfig(ctx context.Context, goal waves.Goal, notes waves.Notes) error {
	if !notes.WritesConfig {
		return nil
	}
	references := goal.Configured
	if goal.External {
		references = nil
	}
	// A rollback keeps what the rollout that it undoes has saved.
	saved := s.cluster.ConfigMap.Saved
	if saved == nil {
		saved = notes.Before
	}
	return s.configure(ctx, goal.Components, references, saved)
}

// apply takes a rollout from its holds to its first wave.
func (r *run) apply(ctx context.Context) error {
	if r.Progress.Phase == waves.Holding {
		return r.afterHolding(ctx)
	}
	unsynced := r.lacking(r.goal, func(w waves.Workload) bool { return w.Kind.CanBeHeld() })
	if r.goal.External && len(unsynced) > 0 {
		setDetail(r.Rollout, fmt.Sprintf("The holds are in place: sync %s now. Waiting until it reaches %s.",
			titleOf(r.Rollout), firstFew(unsynced)))
		return nil
	}
	r.Progress.Phase = waves.Resuming
	return nil
}

// afterHolding saves and writes the configuration, now that all is held.
func (r *run) afterHolding(ctx context.Context) error {
	if err := r.checkNotWithdrawn(ctx); err != nil {
		return err
	}
	// A controller that is to be upgraded from outside is not held, but must be restorable too.
	for _, w := range r.cluster.Workloads {
		isController := w.Kind.CanSetImages() && r.goal.RoleOf(w) == waves.Controller
		if r.goal.External && isController && w.Saved == nil && len(r.goal.Unwritten(w)) > 0 {
			return r.edit(ctx, w, kube.Edit{Save: r.goal.Own(w)})
		}
	}
	if err := r.writeConfig(ctx, r.goal, r.Notes); err != nil {
		return err
	}
	// A bad template whose pods were refused would make them as soon as a wave of the rollback frees some room.
	if r.goal.Back {
		if err := r.setImagesOfIdle(ctx); err != nil {
			return err
		}
	}
	r.Progress.Phase = waves.Applying
	return nil
}

// setImagesOfIdle sets the images of the Deployments that have no pods to replace.
func (r *run) setImagesOfIdle(ctx context.Context) error {
	for _, e := range r.assess().Workloads {
		images := imagesToSet(r.goal, e.Workload())
		if images == nil || e.Moves() {
			continue
		}
		if err := r.edit(ctx, e.Workload(), kube.Edit{Images: images}); err != nil {
			return err
		}
	}
	return nil
}

// checkNotWithdrawn keeps a release that is withdrawn meanwhile from going any further.
func (r *run) checkNotWithdrawn(ctx context.Context) error {
	releases, err := r.service.catalogue(ctx, r.project)
	if err != nil {
		return runner.Storage(err)
	}
	if r.goal.Back || releases.IsPublished(r.Version) {
		return nil
	}
	return fmt.Errorf("%s has been withdrawn", r.Version)
}
