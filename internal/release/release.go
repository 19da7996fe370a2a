// Package release freezes a plan and carries it out.
//
// Start checks everything that can be checked, and stores the plan. Advance
// then moves the release on from whatever the database says, so it can be killed
// at any point and run again: each outside write is made, found identical, or
// refused as a conflict. Only the last step, one transaction, makes it a release.
package release

import (
	"context"
	"log/slog"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/jobs"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/registry"
	"github.com/holdfast-release/holdfast/internal/remote"
	"github.com/holdfast-release/holdfast/internal/runner"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
	"github.com/holdfast-release/holdfast/internal/watch"
	"github.com/holdfast-release/holdfast/internal/writeback"
)

// Service carries out releases.
type Service struct {
	Config    *config.Config
	Store     *store.Store
	Repos     *remote.Repos
	Registry  *registry.Client
	Runner    *runner.Runner
	Queue     *jobs.Queue
	Watch     *watch.Service
	WriteBack *writeback.Service
	Log       *slog.Logger
	// Patience is how long a release keeps trying a service that does not answer, before it fails.
	Patience time.Duration
}

// lockName covers all of a project's releases, as each one's baseline is another.
func lockName(project *config.Project) string { return "project " + project.Name }

func jobOf(r *store.Release) jobs.Job {
	return jobs.Job{Task: jobs.Release, Project: r.Project, Subject: r.Version}
}

func eventOf(r *store.Release, by access.Actor, kind event.Kind, detail string) event.Event {
	subject := event.Subject{Release: r.Version}
	return event.Event{Kind: kind, Actor: by.Name, Project: r.Project, Subject: subject, Detail: detail}
}

func (s *Service) load(ctx context.Context, project *config.Project, name string) (*store.Release, error) {
	v, err := version.Parse(name)
	if err != nil {
		return nil, err
	}
	return s.Store.Release(ctx, project.Name, v)
}

// historyAround returns the releases of a release's project, and its own version.
func (s *Service) historyAround(ctx context.Context, r *store.Release) (plan.History, version.Version, error) {
	history, err := s.Store.History(ctx, r.Project)
	if err != nil {
		return nil, version.Version{}, runner.Storage(err)
	}
	v, err := version.Parse(r.Version)
	return history, v, err
}

// register records a change to a release, and queues the release if it is to run.
func (s *Service) register(ctx context.Context, tx *store.Store, r *store.Release, e event.Event) error {
	if r.State == plan.Proposed && len(r.Progress.Approvals) == 0 {
		e.Kind = event.ReleaseProposed
	}
	if err := tx.Audit(ctx, e); err != nil {
		return err
	}
	if r.State != plan.Running {
		return nil
	}
	return s.Queue.Add(ctx, tx, jobOf(r))
}
