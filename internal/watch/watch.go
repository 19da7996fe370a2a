// Package watch looks at repositories and registries, and turns what it sees into plans.
//
// Plan looks now, at everything that a release would touch. The watch keeps a
// lighter look at each repository stored, and renews it when a webhook or the
// poll asks. Both go through the same code, so they cannot disagree.
package watch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/jobs"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/registry"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
)

// parallelRepos keeps a large project from opening a connection for every repository at once.
const parallelRepos = 8

// Watcher observes projects.
type Watcher struct {
	Store    *store.Store
	Mirrors  gitrepo.Mirrors
	Registry *registry.Client
	Queue    *jobs.Queue
	Log      *slog.Logger
}

// Plan returns what releasing a version would do now. It writes nothing outside the mirrors.
func (w *Watcher) Plan(ctx context.Context, project *config.Project, request plan.Request) (plan.Plan, error) {
	v, err := version.Parse(request.Version)
	if err != nil {
		return plan.Plan{}, err
	}
	for _, name := range slices.Concat(request.Force, slices.Collect(maps.Keys(request.Refs))) {
		if _, err := project.Component(name); err != nil {
			return plan.Plan{}, err
		}
	}
	history, err := w.Store.History(ctx, project.Name)
	if err != nil {
		return plan.Plan{}, err
	}
	scope := scope{Watcher: w, history: history, version: v, request: request}
	observed, failures := make([]plan.Observed, len(project.Components)), make([]error, len(project.Components))
	var group errgroup.Group
	group.SetLimit(parallelRepos)
	for _, components := range project.ByRepo() {
		group.Go(func() error {
			// Each repository fills in only its own components' places.
			at := slices.Index(project.Components, components[0])
			err := w.Mirrors.With(ctx, components[0].Source, func(repo *gitrepo.Repo) (err error) {
				for _, component := range components {
					at = slices.Index(project.Components, component)
					if observed[at], err = scope.observe(ctx, repo, component); err != nil {
						return err
					}
				}
				return nil
			})
			if err != nil {
				failures[at] = fmt.Errorf("%s: %w", project.Components[at].Name, err)
			}
			return err
		})
	}
	if group.Wait() != nil {
		return plan.Plan{}, errors.Join(failures...)
	}
	return plan.Assemble(project.Name, v, history, observed), nil
}
