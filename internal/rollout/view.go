package rollout

import (
	"cmp"
	"context"
	"time"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// View is a rollout as users see it.
type View struct {
	ID          int64  `json:"id"`
	Project     string `json:"project"`
	Environment string `json:"environment"`
	// Version is "" for a rollback to references that no release has.
	Version  string      `json:"version"`
	Rollback bool        `json:"rollback"`
	State    waves.State `json:"state" enum:"running,paused,gated,halted,aborting,completed,aborted,rolled-back"`
	waves.Progress
	Starter   string     `json:"starter"`
	CreatedAt time.Time  `json:"createdAt"`
	EndedAt   *time.Time `json:"endedAt,omitempty"`
}

// Title says what is rolled out.
func (v View) Title() string {
	if v.Rollback {
		return "the way back to " + cmp.Or(v.Version, "the previous references")
	}
	return v.Version
}

func viewOf(r *store.Rollout) View {
	if r == nil {
		return View{}
	}
	return View{
		ID: r.ID, Project: r.Project, Environment: r.Environment, Version: r.Version, Rollback: r.Goal.Back, State: r.State,
		Progress: r.Progress, Starter: r.Starter, CreatedAt: r.CreatedAt, EndedAt: r.EndedAt,
	}
}

// Get returns one rollout.
func (s *Service) Get(ctx context.Context, project *config.Project, id int64) (View, error) {
	r, err := s.Store.Rollout(ctx, project.Name, id)
	return viewOf(r), err
}

// List returns a page of an environment's rollouts, or for "" of all, and where the next begins.
func (s *Service) List(ctx context.Context, project *config.Project, environment string, page store.Page) ([]View, int64, error) {
	if _, err := project.Environment(environment); environment != "" && err != nil {
		return nil, 0, err
	}
	rollouts, next, err := s.Store.Rollouts(ctx, project.Name, environment, page)
	var views []View
	for i := range rollouts {
		views = append(views, viewOf(&rollouts[i]))
	}
	return views, next, err
}
