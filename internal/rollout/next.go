package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// settle waits until the templates show all that the controller will change.
func (r *run) settle() error {
	var generations int64
	for _, w := range r.cluster.Workloads {
		switch role := r.goal.RoleOf(w); {
		case role == waves.Managed:
			generations += w.Generation
		case role == waves.Controller && r.Notes.NewController && !w.Status(r.now).Done:
			return r.await("the controller %s has replaced its pods", w.Key())
		}
	}
	// An old Knative revision never changes.
	if lacking := r.lacking(r.goal, func(w waves.Workload) bool { return w.Kind != waves.Knative && r.goal.RoleOf(w) == waves.Managed }); len(lacking) > 0 {
		if err := r.await("the controller has written the references to %s", some(lacking)); err != nil {
			return fmt.Errorf("%w: see that it runs and reads %s; if it does not manage these, say which it does with \"managed\"", err, r.env.ConfigMap)
		}
		return nil
	}
	if generations != r.Notes.Generations {
		r.Notes.Generations, r.Notes.QuietSince = generations, r.now
	}
	if r.Notes.NewController && generations > 0 && r.since(&r.Notes.QuietSince) < r.env.Settle {
		return r.await("the new controller has left the templates alone for %s", r.env.Settle)
	}
	r.Notes.Settled = true
	return nil
}

// next plans afresh, and begins the first wave of that plan or ends the rollout.
func (r *run) next(ctx context.Context) error {
	if r.State != waves.Running {
		return nil
	}
	impact := r.assess()
	if !r.Notes.Settled && !slices.ContainsFunc(impact.Waves, func(w waves.Wave) bool { return w.Role == waves.Controller }) {
		if err := r.settle(); err != nil || !r.Notes.Settled {
			return err
		}
		impact = r.assess()
	}
	// Kubernetes drops a failed revision's pods even under a hold, and they take room until they have gone.
	for _, w := range r.cluster.Workloads {
		if r.holds(w) && w.Count(func(p waves.Pod) bool { return p.Terminating && p.Outdated }) > 0 {
			return r.await("the old pods of %s have gone", w.Key())
		}
	}
	if r.Progress.Planned = impact.Waves; len(impact.Waves) == 0 {
		return r.complete(ctx)
	}
	wave := impact.Waves[0]
	if r.env.GateAfterFirstWave && !r.goal.Back && !r.Notes.GatePassed && slices.ContainsFunc(r.Progress.Waves, func(w waves.Run) bool { return w.Role != waves.Controller }) {
		r.State, r.Progress.Detail = waves.Gated, "The first wave is done. \"holdfast rollout resume\" lets the others follow."
		return nil
	}
	if err := r.stillStands(ctx); err != nil {
		return err
	}
	if wave.Obstacle != "" {
		return errors.New(strings.TrimSuffix(wave.Obstacle, "."))
	}
	for _, key := range wave.Workloads {
		w, _ := r.cluster.Find(key)
		if closed := r.gates.closedFor(r.goal.Runs(w)); len(closed) > 0 && !r.goal.Back {
			return r.await("%s, which %s needs", closed[0], key)
		}
	}
	r.Progress.Waves, r.Progress.Planned = append(r.Progress.Waves, waves.Run{Wave: wave, Status: []waves.Status{}, StartedAt: r.now}), impact.Waves[1:]
	r.Notes.Resumed = false
	// The wave is stored before it starts, or a crash could leave one running that nobody waits for.
	if err := r.save(ctx, r.State); err != nil {
		return err
	}
	return r.follow(ctx, r.Progress.Current())
}

// setQuietly sets the images of the Deployments that have no pods to replace.
func (r *run) setQuietly(ctx context.Context) error {
	for _, e := range r.assess().Workloads {
		if images := r.unwritten(r.goal, e.Workload()); images != nil && !e.Moves() {
			if err := r.edit(ctx, e.Workload(), kube.Edit{Images: images}); err != nil {
				return err
			}
		}
	}
	return nil
}

// complete gives idle Deployments their images only now that those have proved themselves.
func (r *run) complete(ctx context.Context) error {
	err := r.setQuietly(ctx)
	if err == nil {
		err = r.unmark(ctx, r.goal)
	}
	if err == nil {
		r.State = waves.Completed
	}
	return err
}
