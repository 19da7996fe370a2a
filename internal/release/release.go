// Package release freezes a plan and carries it out.
//
// Start checks everything that can be checked, and stores the plan. Advance
// then moves the release on from whatever the database says, so it can be killed
// at any point and run again: each outside write is made, found identical, or
// refused as a conflict. Only the last step, one transaction, makes it a release.
package release

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/jobs"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
	"github.com/holdfast-release/holdfast/internal/watch"
)

// Service carries out releases.
type Service struct {
	*watch.Watcher
	// Patience is how long a release keeps trying a service that does not answer, before it fails.
	Patience time.Duration
}

// Order is a request to release.
type Order struct {
	plan.Request
	PlanID      string `json:"plan,omitempty" doc:"The id of a plan. The release is refused if a head or the baseline has moved since."`
	Acknowledge bool   `json:"acknowledge,omitempty" doc:"Accepts the notices that need it."`
}

func lockName(project *config.Project) string { return "project " + project.Name }

func (s *Service) lock(ctx context.Context, project *config.Project) (unlock func(), err error) {
	return s.Store.Lock(ctx, lockName(project))
}

// IsIdle reports whether no process is at work on a project's releases.
func (s *Service) IsIdle(ctx context.Context, project *config.Project) bool {
	return s.Store.IsFree(ctx, lockName(project))
}

// Start freezes a plan and queues its release. The same order again returns the same release.
func (s *Service) Start(ctx context.Context, by access.Actor, project *config.Project, order Order) (view View, created bool, err error) {
	v, err := version.Parse(order.Version)
	if err != nil {
		return View{}, false, err
	}
	if len(order.Force) > 0 {
		if err := by.Need(access.Manager, "forcing a component"); err != nil {
			return View{}, false, err
		}
	}
	// The first look needs no lock, which a long copy may be holding.
	if existing, err := s.existing(ctx, project, v, order); existing != nil || err != nil {
		return viewOf(existing), false, err
	}
	unlock, err := s.lock(ctx, project)
	if err != nil {
		return View{}, false, err
	}
	defer unlock()
	if existing, err := s.existing(ctx, project, v, order); existing != nil || err != nil {
		return viewOf(existing), false, err
	}
	p, err := s.plan(ctx, project, order.Request)
	if err == nil {
		err = admit(by, p, order)
	}
	if err != nil {
		return View{}, false, err
	}
	r := &store.Release{Project: project.Name, Version: v.String(), VersionKey: v.Key(), Request: order.Request, Plan: p}
	r.Progress.Steps = p.NewSteps(project.Lead() != nil && project.Lead().GitHub != nil)
	propose(r, by, project)
	err = s.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.CreateRelease(ctx, r); err != nil {
			return err
		}
		return s.register(ctx, tx, r, by, "release.start", describeOrder(p, order))
	})
	return viewOf(r), true, err
}

// existing returns the release that an order repeats, or nil if the version is free.
func (s *Service) existing(ctx context.Context, project *config.Project, v version.Version, order Order) (*store.Release, error) {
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
	sameRefs := (len(order.Refs) == 0 || maps.Equal(order.Refs, r.Request.Refs)) && (order.From == "" || order.From == r.Request.From)
	sameForce := !slices.ContainsFunc(order.Force, func(name string) bool { return !slices.Contains(r.Request.Force, name) })
	switch {
	case r.State == plan.Cancelled:
		return nil, fault.Refused.Errorf("%s is spent: it was cancelled after it had made a tag, and a tag never moves; release %s instead", r.Version, history.NextFree(v))
	case r.State == plan.Withdrawn:
		return nil, fault.Refused.Errorf("%s was withdrawn (%s); release %s instead", r.Version, r.Progress.Withdrawal.Reason, history.NextFree(v))
	case order.PlanID != "" && order.PlanID != r.Plan.ID, !sameRefs, !sameForce:
		return nil, fault.Refused.Errorf("%s is already %s, with another plan (%s); repeat it as it was, or release %s instead", r.Version, r.State, r.Plan.ID, history.NextFree(v))
	}
	return r, nil
}

// checkLine refuses a second release on a line, as its baseline would be about to move.
func checkLine(history plan.History, project *config.Project, v version.Version) error {
	for _, past := range history {
		if past.State.IsOpen() && project.LineOf(past.Version) == project.LineOf(v) {
			return fault.Refused.Errorf("%[1]s is still being released: let it finish with \"holdfast release %[1]s\", or end it with \"holdfast cancel %[1]s\"", past.Version)
		}
	}
	return nil
}

// checkResumable refuses to go on with a failed release that another on its line has overtaken.
func (s *Service) checkResumable(ctx context.Context, project *config.Project, r *store.Release) error {
	history, v, err := (&run{Service: s, Release: r}).history(ctx)
	if err != nil {
		return err
	}
	// The frozen plan knows nothing of that release, and would take its changes back.
	if below := history.Below(v); len(below) > 0 && r.Request.From == "" && !below[0].Imported && project.LineOf(below[0].Version) == project.LineOf(v) {
		if planned, err := version.Parse(r.Plan.Baseline); err != nil || below[0].Version.Compare(planned) > 0 {
			return fault.Refused.Errorf("%s was published after %s was planned, so the plan no longer holds: end it with \"holdfast cancel %[2]s\", and release again", below[0].Version, r.Version)
		}
	}
	return checkLine(history, project, v)
}

// plan adds to the watch's plan what only a release needs.
func (s *Service) plan(ctx context.Context, project *config.Project, request plan.Request) (plan.Plan, error) {
	p, err := s.Plan(ctx, project, request)
	if err != nil {
		return plan.Plan{}, err
	}
	for _, c := range project.Components {
		if c.Publish.Via == plan.ViaDispatch && c.GitHub == nil && p.Component(c.Name).Action == plan.Publish {
			p.Gaps = append(p.Gaps, plan.Problem{Component: c.Name, Code: "no-github", Message: "starting its workflow needs a token or an App: set HOLDFAST_GITHUB_TOKEN, or github in the configuration"})
		}
	}
	err = s.previewWriteBack(ctx, project, &p, expected(p))
	return p, err
}

func admit(by access.Actor, p plan.Plan, order Order) error {
	if order.PlanID != "" && order.PlanID != p.ID {
		return fault.Refused.Errorf("the plan %s no longer holds: a head, the baseline or a flag has changed, and the plan is now %s; look at it again", order.PlanID, p.ID)
	}
	if err := p.Obstacle(); err != nil {
		return err
	}
	if notices := p.Unacknowledged(); len(notices) > 0 && (!order.Acknowledge || !by.Has(access.Manager)) {
		return fault.Refused.Errorf("%s A manager must acknowledge this, or force the component", notices[0])
	}
	return nil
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

// register records a change to a release, and queues the release if it is to run.
func (s *Service) register(ctx context.Context, tx *store.Store, r *store.Release, by access.Actor, action, detail string) error {
	if r.State == plan.Proposed && len(r.Progress.Approvals) == 0 {
		action = "release.propose"
	}
	if err := tx.Audit(ctx, store.AuditRecord{Actor: by.Name, Action: action, Project: r.Project, Subject: r.Version, Detail: detail}); err != nil || r.State != plan.Running {
		return err
	}
	return s.Queue.Add(ctx, tx, jobs.Job{Task: jobs.Release, Project: r.Project, Subject: r.Version})
}

// Preview returns what an order would do. For a version that is in use, that is its frozen plan.
func (s *Service) Preview(ctx context.Context, project *config.Project, request plan.Request) (plan.Plan, error) {
	v, err := version.Parse(request.Version)
	if err != nil {
		return plan.Plan{}, err
	}
	if r, err := s.Store.Release(ctx, project.Name, v); err == nil && r.HoldsVersion {
		r, err = s.existing(ctx, project, v, Order{Request: request})
		return viewOf(r).Plan, err
	} else if err != nil && fault.KindOf(err) != fault.NotFound {
		return plan.Plan{}, err
	}
	return s.plan(ctx, project, request)
}
