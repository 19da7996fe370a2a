package rollout

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// restore takes one step towards undoing a rollout, from its marks in the cluster alone. It returns what it waits for, or ""
// when nothing is held any more. The holds go last: freed under a bad configuration, all would take it at once.
func (s *site) restore(ctx context.Context) (awaited string, err error) {
	saved, exact, former := s.cluster.ConfigMap.Saved, map[string]waves.Images{}, matrix.Matrix{}
	for _, w := range s.cluster.Workloads {
		exact[w.Key()] = w.Saved
	}
	for name, reference := range saved {
		former.Components = append(former.Components, matrix.Component{Name: name, Image: imageref.Split(reference).Name})
	}
	goal, err := s.survey([]matrix.Matrix{former})
	if err != nil {
		return "", err
	}
	goal.TurnBack(saved, exact)
	goal.External = false
	if saved != nil {
		if err := s.configure(ctx, goal.Components, saved, saved); err != nil {
			return "", err
		}
	}
	for _, w := range s.cluster.Workloads {
		if images := s.unwritten(goal, w); images != nil {
			if err := s.edit(ctx, w, kube.Edit{Images: images}); err != nil {
				return "", err
			}
		}
	}
	if s.wrote {
		return "the previous references have been restored", nil
	}
	if lacking := s.lacking(goal, s.holds); len(lacking) > 0 {
		return "the controller has written the previous references to " + some(lacking), nil
	}
	for _, w := range s.cluster.Workloads {
		if goal.RoleOf(w) == waves.Controller && w.Saved != nil && !w.Paused && !s.hasCaughtUp(w) {
			return "the previous controller has taken over in " + w.Key(), nil
		}
	}
	return "", s.unmark(ctx, goal)
}

// hasCaughtUp reports whether the newer controller has gone, and the restored one has had the time to undo what it did to the templates.
func (s *site) hasCaughtUp(controller waves.Workload) bool {
	differs := slices.ContainsFunc(s.cluster.Workloads, func(w waves.Workload) bool {
		return s.holds(w) && w.Count(func(p waves.Pod) bool { return p.Outdated }) > 0
	})
	isFresh := controller.Count(func(p waves.Pod) bool { return time.Since(p.ReadyAt) < s.env.Settle }) > 0
	return controller.Status(time.Now()).Done && (!differs || !isFresh)
}

func (r *run) abort(ctx context.Context) error {
	awaited, err := r.restore(ctx)
	switch {
	case err != nil:
		return err
	case awaited != "":
		return r.await("%s", awaited)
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

// ReleaseHolds takes one step of restoring the saved references and freeing the holds, and needs no database. Call it until it is done.
func ReleaseHolds(ctx context.Context, project *config.Project, env *config.Environment, record Recorder) (Restoration, error) {
	here, err := visit(ctx, project, env, "")
	if err = cmp.Or(needCluster(env), err); err != nil {
		return Restoration{}, err
	}
	here.record = record
	var awaited string
	if _, err = here.freeIdle(ctx); err == nil {
		awaited, err = here.restore(ctx)
	}
	if errors.Is(err, kube.ErrChanged) {
		awaited, err = "the cluster has been read again", nil
	}
	return Restoration{Done: awaited == "" && err == nil, Awaited: awaited}, err
}

// ReleaseHolds is the function of that name, with an audit record of each write. A rollout that is under way is aborted.
func (s *Service) ReleaseHolds(ctx context.Context, by access.Actor, project *config.Project, environment string) (restoration Restoration, err error) {
	err = s.exclusively(ctx, project, environment, func(env *config.Environment, r *store.Rollout) (err error) {
		if isActive(r) && r.State != waves.Aborting {
			r.State = waves.Aborting
			if err := s.announce(ctx, by, r, "abort"); err != nil {
				return err
			}
		}
		restoration, err = ReleaseHolds(ctx, project, env, func(action, detail string) error {
			return s.Store.Audit(ctx, store.AuditRecord{Actor: by.Name, Action: action, Project: project.Name, Subject: env.Name, Detail: detail})
		})
		if !restoration.Done {
			return err
		}
		if isActive(r) {
			r.State, r.Progress.Held, r.Progress.Planned = waves.Aborted, 0, []waves.Wave{}
			err = s.announce(ctx, by, r, string(waves.Aborted))
		}
		return cmp.Or(err, s.observe(ctx, project, env, "", false))
	})
	return restoration, err
}
