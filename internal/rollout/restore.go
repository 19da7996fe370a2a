package rollout

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// restore takes one step towards undoing a rollout, from its marks in the cluster alone.
// It returns what it waits for, or nil when nothing is held any more.
// The holds go last: freed under a bad configuration, all would take it at once.
func (s *snapshot) restore(ctx context.Context) (*awaited, error) {
	goal, err := s.goalFromMarks()
	if err != nil {
		return nil, err
	}
	if saved := s.cluster.ConfigMap.Saved; saved != nil {
		if err := s.configure(ctx, goal.Components, saved, saved); err != nil {
			return nil, err
		}
	}
	for _, w := range s.cluster.Workloads {
		if images := imagesToSet(goal, w); images != nil {
			if err := s.edit(ctx, w, kube.Edit{Images: images}); err != nil {
				return nil, err
			}
		}
	}
	if s.wrote {
		return awaiting(waves.WaitForRestoredReferences, "", "the previous references have been restored"), nil
	}
	if lacking := s.lacking(goal, s.holds); len(lacking) > 0 {
		until := "the controller has written the previous references to " + firstFew(lacking)
		return awaiting(waves.WaitForRestoredTemplates, "", until), nil
	}
	for _, w := range s.cluster.Workloads {
		if goal.RoleOf(w) == waves.Controller && w.Saved != nil && !w.Paused && !s.hasCaughtUp(w) {
			until := "the previous controller has taken over in " + w.Key()
			return awaiting(waves.WaitForRestoredController, w.Key(), until), nil
		}
	}
	return nil, s.unmark(ctx, goal)
}

// goalFromMarks returns the goal of running what the ConfigMap and the workloads have saved.
func (s *snapshot) goalFromMarks() (waves.Goal, error) {
	var former matrix.Matrix
	for name, reference := range s.cluster.ConfigMap.Saved {
		former.Components = append(former.Components, matrix.Component{Name: name, Image: imageref.Split(reference).Name})
	}
	goal, err := s.recognisingGoal([]matrix.Matrix{former})
	if err != nil {
		return waves.Goal{}, err
	}
	savedImages := map[string]waves.Images{}
	for _, w := range s.cluster.Workloads {
		savedImages[w.Key()] = w.Saved
	}
	goal.RollBackTo(s.cluster.ConfigMap.Saved, savedImages)
	goal.External = false
	return goal, nil
}

// hasCaughtUp reports whether the newer controller has gone,
// and the restored one has had the time to undo what it did to the templates.
func (s *snapshot) hasCaughtUp(controller waves.Workload) bool {
	templatesDiffer := slices.ContainsFunc(s.cluster.Workloads, func(w waves.Workload) bool {
		return s.holds(w) && w.Count(func(p waves.Pod) bool { return p.Outdated }) > 0
	})
	hasJustStarted := controller.Count(func(p waves.Pod) bool { return time.Since(p.ReadyAt) < s.env.Settle }) > 0
	return controller.Status(time.Now()).Done && (!templatesDiffer || !hasJustStarted)
}

func (r *run) abort(ctx context.Context) error {
	pending, err := r.restore(ctx)
	switch {
	case err != nil:
		return err
	case pending != nil:
		return r.await(pending)
	}
	r.State = waves.Aborted
	return nil
}

// Restoration is how far the release of an environment's holds has come.
type Restoration struct {
	Done bool `json:"done"`
	// Awaited is what must happen before the holds can go.
	Awaited string `json:"awaited,omitempty"`
}

// ReleaseHolds takes one step of restoring the saved references and freeing the holds, and needs no database.
// Call it until it is done.
func ReleaseHolds(
	ctx context.Context, project *config.Project, env *config.Environment, record Recorder,
) (Restoration, error) {
	live, err := takeSnapshot(ctx, project, env, "")
	if err := cmp.Or(needCluster(env), err); err != nil {
		return Restoration{}, err
	}
	live.record = record
	var pending *awaited
	if _, err = live.freeIdle(ctx); err == nil {
		pending, err = live.restore(ctx)
	}
	switch {
	case errors.Is(err, kube.ErrChanged):
		return Restoration{Awaited: "the cluster has been read again"}, nil
	case pending != nil:
		return Restoration{Awaited: pending.until}, nil
	}
	return Restoration{Done: err == nil}, err
}

// ReleaseHolds is the function of that name, with an audit record of each write. A rollout under way is aborted.
func (s *Service) ReleaseHolds(
	ctx context.Context, by access.Actor, project *config.Project, environment string,
) (restoration Restoration, err error) {
	if err := by.Authorise(access.ReleaseHolds, project.Name); err != nil {
		return Restoration{}, err
	}
	err = s.exclusively(ctx, project, environment, func(env *config.Environment, r *store.Rollout) (err error) {
		if isActive(r) && r.State != waves.Aborting {
			r.State = waves.Aborting
			if err := s.saveCommand(ctx, by, r, event.RolloutAborting); err != nil {
				return err
			}
		}
		restoration, err = ReleaseHolds(ctx, project, env, s.recorder(ctx, by, project, env.Name))
		if !restoration.Done {
			return err
		}
		if isActive(r) {
			r.State = waves.Aborted
			clearPlan(r)
			err = s.saveCommand(ctx, by, r, event.RolloutAborted)
		}
		return cmp.Or(err, s.observe(ctx, project, env, "", false))
	})
	return restoration, err
}
