package release

import (
	"context"
	"fmt"
	"strings"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/forge"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
)

// Order is a request to release.
type Order struct {
	plan.Request
	PlanID      string `json:"plan,omitempty" doc:"The id of a plan. The release is refused if a head or the baseline has moved since."`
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
		err = s.Runner.Exclusively(ctx, lockName(project), func() (err error) {
			r, err = s.repeatedBy(ctx, project, v, order)
			if r != nil || err != nil {
				return err
			}
			created = true
			r, err = s.create(ctx, by, project, v, order)
			return err
		})
	}
	if err != nil {
		return View{}, false, err
	}
	return viewOf(r, by), created, nil
}

func (s *Service) create(
	ctx context.Context, by access.Actor, project *config.Project, v version.Version, order Order,
) (*store.Release, error) {
	p, err := s.plan(ctx, project, order.Request)
	if err != nil {
		return nil, err
	}
	if err := admit(by, p, order); err != nil {
		return nil, err
	}
	r := &store.Release{Project: project.Name, Version: v.String(), VersionKey: v.Key(), Request: order.Request, Plan: p}
	r.Progress.Steps = p.NewSteps(s.leadForge(project).Supports(forge.Releases))
	propose(r, by, project)
	err = s.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.CreateRelease(ctx, r); err != nil {
			return err
		}
		return s.register(ctx, tx, r, eventOf(r, by, event.ReleaseStarted, describeOrder(p, order)))
	})
	return r, err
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
	if err := checkRepeat(r, order, history.NextFree(v)); err != nil {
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
