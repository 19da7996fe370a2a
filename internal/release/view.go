package release

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
)

// View is a release as users see it: its plan, with what has come of each component.
type View struct {
	plan.Plan
	State plan.State `json:"state"`
	plan.Progress
	Imported    bool         `json:"imported,omitempty"`
	Proposer    string       `json:"proposer"`
	Request     plan.Request `json:"request"`
	CreatedAt   time.Time    `json:"createdAt"`
	PublishedAt *time.Time   `json:"publishedAt,omitempty"`
}

func viewOf(r *store.Release) View {
	if r == nil {
		return View{}
	}
	view := View{Plan: r.Plan, State: r.State, Progress: r.Progress, Imported: r.Imported, Proposer: r.Proposer, Request: r.Request, CreatedAt: r.CreatedAt, PublishedAt: r.PublishedAt}
	view.Components = slices.Clone(view.Components)
	for i := range view.Components {
		c := &view.Components[i]
		*c = r.Progress.Settled(*c)
		switch step := r.Progress.Step(plan.ImageStep, c.Name); {
		case step == nil || step.Status != plan.Done:
		case step.Digest != "":
			c.Digest = step.Digest
		default:
			c.Notices = slices.Clone(c.Notices)
			c.Override(inputs.Unchanged, plan.SameImage, "Its inputs changed, but the new image has the same files and settings as "+c.Baseline.Tag+".")
			c.Action, c.Tag, c.Digest = plan.Reuse, c.Baseline.Tag, c.Baseline.Digest
		}
	}
	return view
}

func (s *Service) load(ctx context.Context, project *config.Project, name string) (*store.Release, error) {
	v, err := version.Parse(name)
	if err != nil {
		return nil, err
	}
	return s.Store.Release(ctx, project.Name, v)
}

// Get returns one release.
func (s *Service) Get(ctx context.Context, project *config.Project, name string) (View, error) {
	r, err := s.load(ctx, project, name)
	if err != nil {
		return View{}, err
	}
	return viewOf(r), nil
}

// List returns a page of releases, and where the next begins.
func (s *Service) List(ctx context.Context, project *config.Project, page store.Page) ([]View, int64, error) {
	releases, next, err := s.Store.Releases(ctx, project.Name, page)
	var views []View
	for i := range releases {
		views = append(views, viewOf(&releases[i]))
	}
	return views, next, err
}

// Matrix returns what a published release ships; for "", the highest.
func (s *Service) Matrix(ctx context.Context, project *config.Project, name string) (matrix.Matrix, error) {
	if name == "" {
		history, err := s.Store.History(ctx, project.Name)
		if err != nil {
			return matrix.Matrix{}, err
		}
		published := history.Below(version.Version{})
		if len(published) == 0 {
			return matrix.Matrix{}, fault.NotFound.Errorf("%s has no published release yet: make one with \"holdfast release\"", project.Name)
		}
		return matrixOf(project, published[0].Version.String(), published[0].Shipped), nil
	}
	r, err := s.load(ctx, project, name)
	if err != nil {
		return matrix.Matrix{}, err
	}
	if r.PublishedAt == nil {
		return matrix.Matrix{}, fault.NotFound.Errorf("%s %s is %s, and only a published release has a matrix", project.Name, r.Version, r.State)
	}
	m := matrixOf(project, r.Version, r.Shipped)
	if r.Progress.Withdrawal != nil {
		m.Withdrawn = r.Progress.Withdrawal.Reason
	}
	return m, nil
}

// matrixOf takes configKey and lead from today's configuration: they say where an image goes, not what was released.
func matrixOf(project *config.Project, version string, shipped []plan.Shipped) matrix.Matrix {
	m := matrix.Matrix{SchemaVersion: matrix.SchemaVersion, Project: project.Name, Version: version}
	for _, entry := range shipped {
		if component, err := project.Component(entry.Name); err == nil {
			entry.ConfigKey, entry.Lead = component.ConfigKey, component.Lead
		}
		m.Components = append(m.Components, entry.Component)
	}
	return m
}
