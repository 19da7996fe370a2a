package release

import (
	"context"
	"fmt"
	"strings"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
)

// Order is a request to release.
type Order struct {
	plan.Request
	PlanID      string `json:"plan,omitempty" doc:"The id of a plan. Any other plan is refused."`
	Acknowledge bool   `json:"acknowledge,omitempty" doc:"Accepts the notices that need it."`
}

// Start freezes a plan and queues its release. The same order again returns the same release.
func (s *Service) Start(
	ctx context.Context, by access.Actor, project *config.Project, order Order,
) (view View, created bool, err error) {
	if err := by.Authorise(access.StartRelease, project.Name); err != nil {
		return View{}, false, err
	}
	v, err := version.Parse(order.Version)
	if err != nil {
		return View{}, false, err
	}
	if err := authoriseForce(by, project.Name, order.Request); err != nil {
		return View{}, false, err
	}
	// The first look needs no lock, which a long copy may be holding.
	r, err := s.repeatedBy(ctx, project, v, order)
	if r == nil && err == nil {
		err = s.Runner.Exclusively(ctx, projectLock(project.Name), func() (err error) {
			r, err = s.repeatedBy(ctx, project, v, order)
			if r != nil || err != nil {
				return err
			}
			created = true
			r, err = s.create(ctx, by, project, order)
			return err
		})
	}
	if err != nil {
		return View{}, false, err
	}
	return viewOf(r, by), created, nil
}

func (s *Service) create(
	ctx context.Context, by access.Actor, project *config.Project, order Order,
) (*store.Release, error) {
	p, err := s.plan(ctx, project, order.Request)
	if err != nil {
		return nil, err
	}
	return s.engine(project).create(ctx, by, project, p, order)
}

// newRelease returns the record of a plan that has not begun.
func newRelease(p plan.Plan, request plan.Request) *store.Release {
	return &store.Release{
		Project:      p.Project,
		Version:      p.Version,
		VersionKey:   strings.TrimPrefix(p.Version, "v"),
		State:        plan.Proposed,
		Frozen:       true,
		WriteBackKey: p.WriteBackKey(),
		Request:      request,
		Plan:         p,
		Progress:     plan.Progress{Steps: p.NewSteps()},
	}
}

func (e *engine) create(
	ctx context.Context, by access.Actor, project *config.Project, p plan.Plan, order Order,
) (*store.Release, error) {
	if err := admit(by, p, order); err != nil {
		return nil, err
	}
	r := newRelease(p, order.Request)
	propose(r, by, project)
	return r, e.claim(ctx, r, by, change{event.ReleaseStarted, describeOrder(p, order)})
}

// repeatedBy returns the release that an order repeats, or nil if the version is free.
func (s *Service) repeatedBy(
	ctx context.Context, project *config.Project, v version.Version, order Order,
) (*store.Release, error) {
	history, err := s.Store.History(ctx, project.Name)
	if err != nil {
		return nil, err
	}
	if _, used := history.Find(v); !used {
		return nil, checkLine(history, project, v)
	}
	r, err := s.Store.Release(ctx, project.Name, v)
	if err != nil {
		return nil, err
	}
	next := history.NextFree(v)
	if hasEndedBadly(r) {
		if next, err = s.Watch.VersionAfter(ctx, project, r.Plan); err != nil {
			return nil, err
		}
	}
	if err := checkRepeat(r, order, next); err != nil {
		return nil, err
	}
	return r, nil
}

// propose starts a frozen plan on its way: to its approvers, if the project has any.
func propose(r *store.Release, by access.Actor, project *config.Project) {
	r.Proposer = by.Name
	r.Progress.Approvals = nil
	r.Progress.ApprovalsNeeded = project.Approvals
	r.State = plan.Running
	if project.Approvals > 0 {
		r.State = plan.Proposed
	}
}

func describeOrder(p plan.Plan, order Order) string {
	parts := []string{"plan " + p.ID}
	if order.From != "" {
		parts = append(parts, "from "+order.From)
	}
	if len(order.Force) > 0 {
		parts = append(parts, fmt.Sprintf("forced %s: %s", strings.Join(order.Force, ", "), order.Reason))
	}
	for _, notice := range p.Unacknowledged() {
		parts = append(parts, "acknowledged "+notice.String())
	}
	return strings.Join(parts, "; ")
}
