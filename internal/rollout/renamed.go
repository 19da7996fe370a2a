package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// moveWait bounds the wait for a rollout's old lock. Two replicas that disagree on the name each hold the other's.
const moveWait = 30 * time.Second

// findRenamed returns an open rollout of an environment's workloads that was started under other names, or nil.
func (s *Service) findRenamed(
	ctx context.Context, project *config.Project, env *config.Environment,
) (*store.Rollout, error) {
	open, err := s.Store.OpenRollouts(ctx)
	open = slices.DeleteFunc(open, func(r store.Rollout) bool {
		return s.Config.HasEnvironment(r.Project, r.Environment) || !sharesAnImage(project, r.Goal)
	})
	if err != nil || len(open) == 0 || env.Listing != "" {
		return nil, err
	}
	// If the cluster cannot be read, whatever needs it says so.
	if live, err := takeSnapshot(ctx, project, env, ""); err == nil {
		if at := slices.IndexFunc(open, live.isPlaceOf); at >= 0 {
			return &open[at], nil
		}
	}
	return nil, nil
}

func sharesAnImage(project *config.Project, goal waves.Goal) bool {
	return slices.ContainsFunc(project.Components, func(c *config.Component) bool {
		_, owned := goal.Owner(c.Image)
		return owned
	})
}

// isPlaceOf reports whether the snapshot has a workload of a rollout.
func (s *snapshot) isPlaceOf(r store.Rollout) bool {
	sameCluster := r.Target.IsIn(s.client.Server, s.cluster)
	return slices.ContainsFunc(s.cluster.Workloads, func(w waves.Workload) bool {
		_, seen := r.Notes.Seen[w.Key()]
		return seen && sameCluster || w.Holder == holderOf(r.Project, r.Environment)
	})
}

// move files a rollout under an environment's new names, whose lock the caller has. Its target stays as it is.
func (s *Service) move(
	ctx context.Context, found *store.Rollout, project *config.Project, env *config.Environment,
) error {
	waiting, cancel := context.WithTimeout(ctx, moveWait)
	defer cancel()
	unlock, err := s.Store.Lock(waiting, lockName(found.Project, found.Environment))
	if err != nil {
		return fault.Unavailable.Errorf("taking over rollout %d: %w", found.ID, err)
	}
	defer unlock()
	r, err := s.Store.LatestRollout(ctx, found.Project, found.Environment)
	if err != nil || !isActive(r) || r.ID != found.ID {
		return err
	}
	if err := r.Understood(); err != nil {
		return err
	}
	if err := freeze(r, project, env); err != nil {
		return err
	}
	r.Project = project.Name
	r.Environment = env.Name
	detail := fmt.Sprintf("it was started in %s of %s", found.Environment, found.Project)
	return s.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.SaveRollout(ctx, r); err != nil {
			return err
		}
		if err := tx.Audit(ctx, eventOf(r, access.System, event.RolloutMoved, detail)); err != nil {
			return err
		}
		if found.Project == project.Name {
			return nil // Its job names only the project, and goes on.
		}
		return s.Queue.Add(ctx, tx, jobOf(r))
	})
}
