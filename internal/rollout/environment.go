package rollout

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// Environment is what is stored of an environment.
type Environment struct {
	Name string `json:"name"`
	// Sample is set if it is a listing and not a cluster.
	Sample bool `json:"sample"`
	waves.Standing
	// SeenAt is when it last answered, and Error why it does not now.
	SeenAt *time.Time `json:"seenAt,omitempty"`
	Error  string     `json:"error,omitempty"`
	// Rollout is its newest.
	Rollout *View `json:"rollout,omitempty"`
}

// Environment returns an environment's stored state, without reaching its cluster.
func (s *Service) Environment(ctx context.Context, project *config.Project, name string) (Environment, error) {
	env, err := project.Environment(name)
	if err != nil {
		return Environment{}, err
	}
	stored, err := s.Store.Environment(ctx, project.Name, name)
	if err != nil {
		return Environment{}, err
	}
	view := Environment{Name: name, Sample: env.Listing != "", Standing: stored.Standing, SeenAt: stored.SeenAt, Error: stored.Error}
	latest, err := s.Store.LatestRollout(ctx, project.Name, name)
	if latest != nil {
		view.Rollout = new(viewOf(latest))
	}
	return view, err
}

// Environments returns the stored state of all of a project's environments.
func (s *Service) Environments(ctx context.Context, project *config.Project) (views []Environment, err error) {
	for _, env := range project.Environments {
		view, err := s.Environment(ctx, project, env.Name)
		if err != nil {
			return nil, err
		}
		views = append(views, view)
	}
	return views, nil
}

// Observe looks at an environment and stores what it runs. A cluster's failure is stored too; only a failure to store is an error.
func (s *Service) Observe(ctx context.Context, project *config.Project, name string) (Environment, error) {
	err := s.exclusively(ctx, project, name, func(env *config.Environment, latest *store.Rollout) error {
		return s.observe(ctx, project, env, "", isActive(latest))
	})
	if err != nil {
		return Environment{}, err
	}
	return s.Environment(ctx, project, name)
}

// observe takes a release as the one on record, unless that is "".
func (s *Service) observe(ctx context.Context, project *config.Project, env *config.Environment, release string, rolling bool) error {
	stored, err := s.Store.Environment(ctx, project.Name, env.Name)
	if err != nil {
		return err
	}
	releases, err := s.catalogue(ctx, project)
	if err != nil {
		return err
	}
	if release != "" {
		stored.Standing.Release = release
	}
	var standing waves.Standing
	here, err := visit(ctx, project, env, "")
	if err == nil {
		standing, _, err = here.stand(releases, stored.Standing.Release)
	}
	if err != nil {
		stored.Error = err.Error()
		return s.Store.SaveEnvironment(ctx, stored)
	}
	if !rolling {
		standing.Findings = append(standing.Findings, here.leftovers()...)
	}
	stored.Standing, stored.Error, stored.SeenAt = standing, "", new(store.Now())
	return s.Store.SaveEnvironment(ctx, stored)
}

// survey returns a goal that only recognises the project's images, under any name that they have had.
func (s *site) survey(releases []matrix.Matrix) (waves.Goal, error) {
	components := s.components()
	for i := range components {
		for _, m := range releases {
			if c, ok := m.Find(components[i].Name); ok && c.Image != components[i].Image && !slices.Contains(components[i].FormerImages, c.Image) {
				components[i].FormerImages = append(components[i].FormerImages, c.Image)
			}
		}
	}
	goal, _, err := s.goal(components, matrix.Matrix{})
	return goal, err
}

// stand works out which release runs, and how the pods differ from it.
func (s *site) stand(c catalogue, recorded string) (waves.Standing, matrix.Matrix, error) {
	goal, err := s.survey(c.releases)
	if err != nil {
		return waves.Standing{}, matrix.Matrix{}, err
	}
	uses := goal.Uses(s.cluster)
	running := waves.Identify(uses, c.releases, recorded)
	standing := waves.Standing{Release: running.Version, Uses: uses, Drift: waves.Drift(uses, running)}
	standing.Findings = s.project.Compatibility.Check(c.mix(uses, running), s.env.Provides)
	if running.Version != "" {
		standing.Findings = append(standing.Findings, c.withdrawal(running.Version, compat.Warning)...)
	}
	return standing, running, nil
}
