package rollout

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/waves"
)

// next plans afresh, and begins the first wave of that plan or ends the rollout.
func (r *run) next(ctx context.Context) error {
	if r.State != waves.Running {
		return nil
	}
	impact := r.assess()
	controllerIsNext := slices.ContainsFunc(impact.Waves, func(w waves.Wave) bool { return w.Role == waves.Controller })
	if !r.Notes.Settled && !controllerIsNext {
		if err := r.settle(); err != nil || !r.Notes.Settled {
			return err
		}
		impact = r.assess()
	}
	// Kubernetes drops a failed revision's pods even under a hold, and they take room until they have gone.
	for _, w := range r.cluster.Workloads {
		if r.holds(w) && w.Count(func(p waves.Pod) bool { return p.Terminating && p.Outdated }) > 0 {
			return r.await(awaiting(waves.WaitForOldPods, w.Key(), "the old pods of "+w.Key()+" have gone"))
		}
	}
	r.Progress.Planned = impact.Waves
	if len(impact.Waves) == 0 {
		return r.complete(ctx)
	}
	if r.isAtGate() {
		r.State = waves.Gated
		setDetail(r.Rollout, "The first wave is done. \"holdfast rollout resume\" lets the others follow.")
		return nil
	}
	return r.beginWave(ctx)
}

// isAtGate reports whether the first wave beside the controller's is done, and someone must let the others follow.
func (r *run) isAtGate() bool {
	if !r.env.GateAfterFirstWave || r.goal.Back || r.Notes.GatePassed {
		return false
	}
	return slices.ContainsFunc(r.Progress.Waves, func(w waves.Run) bool { return w.Role != waves.Controller })
}

// beginWave starts the first of the planned waves, once its prerequisites are there.
func (r *run) beginWave(ctx context.Context) error {
	if err := r.checkNotWithdrawn(ctx); err != nil {
		return err
	}
	wave := r.Progress.Planned[0]
	if wave.Obstacle != "" {
		return errors.New(strings.TrimSuffix(wave.Obstacle, "."))
	}
	for _, key := range wave.Workloads {
		w, _ := r.cluster.Find(key)
		if missing := r.prerequisites.missingFor(r.goal.Runs(w)); len(missing) > 0 && !r.goal.Back {
			object, _ := missing[0].Awaits()
			subject := path.Join(object.Kind, object.Namespace, object.Name)
			return r.await(awaiting(waves.WaitForPrerequisite, subject, fmt.Sprintf("%s, which %s needs", missing[0], key)))
		}
	}
	r.Progress.Waves = append(r.Progress.Waves, waves.Run{Wave: wave, Status: []waves.Status{}, StartedAt: r.now})
	r.Progress.Planned = r.Progress.Planned[1:]
	r.Notes.Resumed = false
	// The wave is stored before it starts, or a crash could leave one running that nobody waits for.
	if err := r.save(ctx, r.State); err != nil {
		return err
	}
	return r.follow(ctx, r.Progress.Current())
}

// settle waits until the templates show all that the controller will change.
func (r *run) settle() error {
	var generations int64
	for _, w := range r.cluster.Workloads {
		role := r.goal.RoleOf(w)
		if role == waves.Managed {
			generations += w.Generation
		}
		if role == waves.Controller && r.Notes.NewController && !w.Status(r.now).Done {
			return r.await(awaiting(waves.WaitForController, w.Key(), "the controller "+w.Key()+" has replaced its pods"))
		}
	}
	// An old revision never changes.
	isRewritten := func(w waves.Workload) bool {
		return !w.Kind.KeepsOldRevisions() && r.goal.RoleOf(w) == waves.Managed
	}
	if lacking := r.lacking(r.goal, isRewritten); len(lacking) > 0 {
		until := "the controller has written the references to " + firstFew(lacking)
		if err := r.await(awaiting(waves.WaitForTemplates, "", until)); err != nil {
			return fmt.Errorf("%w: see that it runs and reads %s; "+
				"if it does not manage these, say which it does with \"managed\"", err, r.env.ConfigMap)
		}
		return nil
	}
	if generations != r.Notes.Generations {
		r.Notes.Generations = generations
		r.Notes.QuietSince = r.now
	}
	if r.Notes.NewController && generations > 0 && r.since(&r.Notes.QuietSince) < r.env.Settle {
		until := fmt.Sprintf("the new controller has left the templates alone for %s", r.env.Settle)
		return r.await(awaiting(waves.WaitForQuietTemplates, "", until))
	}
	r.Notes.Settled = true
	return nil
}

// complete gives idle Deployments their images only now, when every wave has run them.
func (r *run) complete(ctx context.Context) error {
	if err := r.setImagesOfIdle(ctx); err != nil {
		return err
	}
	if err := r.unmark(ctx, r.goal); err != nil {
		return err
	}
	r.State = waves.Completed
	return nil
}
