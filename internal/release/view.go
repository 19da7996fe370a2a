package release

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/paging"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
)

// View is a release as users see it: its plan, with what has come of each component.
type View struct {
	plan.Plan
	State plan.State `json:"state"`
	plan.Progress
	Imported    bool           `json:"imported,omitempty"`
	Proposer    string         `json:"proposer"`
	Request     plan.Request   `json:"request"`
	CreatedAt   time.Time      `json:"createdAt"`
	PublishedAt *time.Time     `json:"publishedAt,omitempty"`
	Actions     access.Actions `json:"actions" doc:"What the caller may do to the release now."`
}

func viewOf(r *store.Release, reader access.Actor) View {
	return View{
		Plan:        planSoFar(r),
		State:       r.State,
		Progress:    r.Progress,
		Imported:    r.Imported,
		Proposer:    r.Proposer,
		Request:     r.Request,
		CreatedAt:   r.CreatedAt,
		PublishedAt: r.PublishedAt,
		Actions:     reader.Allowed(r.Project, possibleActions(r, reader)...),
	}
}

// possibleActions returns what a release's state allows, whatever the reader's role.
func possibleActions(r *store.Release, reader access.Actor) (actions []access.Action) {
	if r.State == plan.Proposed && reader.Name != r.Proposer && !hasApproved(r, reader) {
		actions = append(actions, access.ApproveRelease)
	}
	if r.State == plan.Failed {
		actions = append(actions, access.RetryRelease)
	}
	if canReplan(r) {
		actions = append(actions, access.ReplanRelease)
	}
	if r.State.IsOpen() || r.State == plan.Failed {
		actions = append(actions, access.CancelRelease)
	}
	if r.State == plan.Published {
		actions = append(actions, access.WithdrawRelease)
	}
	return actions
}

// planSoFar returns a copy of the frozen plan, with the commits and digests that the steps have settled.
func planSoFar(r *store.Release) plan.Plan {
	p := r.Plan
	p.Components = slices.Clone(p.Components)
	for i := range p.Components {
		c := &p.Components[i]
		*c = r.Progress.Settled(*c)
		step := r.Progress.Step(plan.ImageStep, c.Name)
		if step == nil || step.Status != plan.Done {
			continue
		}
		if step.Digest != "" {
			c.Digest = step.Digest
			continue
		}
		c.Notices = slices.Clone(c.Notices)
		c.Override(inputs.Unchanged, plan.SameImage,
			"Its inputs changed, but the new image has the same files and settings as "+c.Baseline.Tag+".")
		c.Action = plan.Reuse
		c.Tag = c.Baseline.Tag
		c.Digest = c.Baseline.Digest
	}
	return p
}

// Get returns one release.
func (s *Service) Get(ctx context.Context, by access.Actor, project *config.Project, name string) (View, error) {
	if err := by.Authorise(access.Read, project.Name); err != nil {
		return View{}, err
	}
	r, err := s.load(ctx, project, name)
	if err != nil {
		return View{}, err
	}
	return viewOf(r, by), nil
}

// List returns a page of releases, and where the next begins.
func (s *Service) List(
	ctx context.Context, by access.Actor, project *config.Project, page paging.Page,
) ([]View, int64, error) {
	if err := by.Authorise(access.Read, project.Name); err != nil {
		return nil, 0, err
	}
	releases, next, err := s.Store.Releases(ctx, project.Name, page)
	var views []View
	for i := range releases {
		views = append(views, viewOf(&releases[i], by))
	}
	return views, next, err
}

// History returns the version, state and images of every release. The result is shared, and must not be modified.
func (s *Service) History(ctx context.Context, by access.Actor, project *config.Project) (plan.History, error) {
	if err := by.Authorise(access.Read, project.Name); err != nil {
		return nil, err
	}
	return s.Store.History(ctx, project.Name)
}
