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

func (r *run) apply(ctx context.Context) error {
	if r.Progress.Phase == waves.Holding {
		// A controller that is to be upgraded from outside is not held, but must be restorable too.
		for _, w := range r.cluster.Workloads {
			if r.goal.External && w.Saved == nil && w.Kind == waves.Deployment && r.goal.RoleOf(w) == waves.Controller && len(r.goal.Unwritten(w)) > 0 {
				return r.edit(ctx, w, kube.Edit{Save: r.goal.Own(w)})
			}
		}
		if err := r.writeConfig(ctx, r.goal, r.Notes); err != nil {
			return err
		}
		r.Progress.Phase = waves.Applying
		return nil
	}
	if lacking := r.lacking(r.goal, func(w waves.Workload) bool { return w.Kind == waves.Deployment }); r.goal.External && len(lacking) > 0 {
		r.Progress.Detail = fmt.Sprintf("The holds are in place: sync %s now. Waiting until it reaches %s.", describe(r.Rollout), some(lacking))
		return nil
	}
	r.Progress.Phase = waves.Resuming
	return nil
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

// complete sets the images of the Deployments that had no pods to replace, now that the images have proved themselves.
func (r *run) complete(ctx context.Context) error {
	for _, w := range r.cluster.Workloads {
		if images := r.unwritten(r.goal, w); images != nil {
			if err := r.edit(ctx, w, kube.Edit{Images: images}); err != nil {
				return err
			}
		}
	}
	if err := r.unmark(ctx, r.goal); err != nil {
		return err
	}
	r.State = waves.Completed
	return nil
}
