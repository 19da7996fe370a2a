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
	"github.com/holdfast-release/holdfast/internal/fault"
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
	scope := scope{Watcher: w, project: project, line: project.LineOf(v), history: history, version: v, request: request}
	if err := scope.checkVersion(); err != nil {
		return plan.Plan{}, err
	}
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
	return w.checked(ctx, project, v, plan.Assemble(project.Name, scope.line.Name, v, history, observed))
}

// checkVersion checks the version against its line, and finds the release that --from names.
func (s *scope) checkVersion() error {
	if !s.line.Range.Contains(s.version) {
		return fault.Invalid.Errorf("%s is on no line of %s: add one for it under lines", s.version, s.project.Name)
	}
	if s.request.From == "" {
		return nil
	}
	from, err := version.Parse(s.request.From)
	if err != nil {
		return err
	}
	past, known := s.history.Find(from)
	switch {
	case !known:
		return fault.NotFound.Errorf("%s has no release %s to take the digests from", s.project.Name, from)
	case past.State != plan.Published:
		return fault.Refused.Errorf("%s is %s, so its digests cannot be shipped again", from, past.State)
	case from.Compare(s.version) >= 0:
		return fault.Invalid.Errorf("--from must name a release below %s", s.version)
	case len(s.request.Refs)+len(s.request.Force) > 0:
		return fault.Invalid.Errorf("--from ships exactly what %s did, so it takes no --ref or --force", from)
	}
	s.from = &past
	return nil
}
