// Package rollout brings a release to an environment, a wave at a time.
//
// Start checks all that can be checked, and stores a goal. Advance then takes one
// snapshot of the cluster and does the next thing: hold the workloads, write the
// configuration, resume a wave, or judge it. It decides from what it sees and not
// from what it last did, so it can be killed at any point. The holds and the previous
// references are marked in the cluster, so even a lost database can be recovered from.
package rollout

import (
	"context"
	"log/slog"
	"strconv"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/catalogue"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/evidence"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/jobs"
	"github.com/holdfast-release/holdfast/internal/runner"
	"github.com/holdfast-release/holdfast/internal/store"
)

// Service looks at environments, and rolls releases out to them.
type Service struct {
	Config   *config.Config
	Store    *store.Store
	Runner   *runner.Runner
	Queue    *jobs.Queue
	Evidence *evidence.Service
	Log      *slog.Logger
}

func lockName(project, environment string) string {
	return "environment " + project + " " + environment
}

func jobOf(r *store.Rollout) jobs.Job {
	return jobs.Job{Task: jobs.Rollout, Project: r.Project, Subject: strconv.FormatInt(r.ID, 10)}
}

func eventOf(r *store.Rollout, by access.Actor, kind event.Kind, detail string) event.Event {
	subject := event.Subject{Environment: r.Environment, Rollout: r.ID}
	return event.Event{Kind: kind, Actor: by.Name, Project: r.Project, Subject: subject, Detail: detail}
}

// recorder audits the writes that an actor makes to an environment outside any rollout.
func (s *Service) recorder(ctx context.Context, by access.Actor, project *config.Project, environment string) Recorder {
	return func(kind event.Kind, detail string) error {
		return s.Store.Audit(ctx, event.Event{
			Kind:    kind,
			Actor:   by.Name,
			Project: project.Name,
			Subject: event.Subject{Environment: environment},
			Detail:  detail,
		})
	}
}

// exclusively runs do as the environment's only writer, with its newest rollout or nil.
func (s *Service) exclusively(
	ctx context.Context, project *config.Project, environment string, do func(*config.Environment, *store.Rollout) error,
) error {
	env, err := project.Environment(environment)
	if err != nil {
		return err
	}
	return s.Runner.Exclusively(ctx, lockName(project.Name, env.Name), func() error {
		latest, err := s.latest(ctx, project, env)
		if err != nil {
			return err
		}
		return do(env, latest)
	})
}

// latest returns an environment's newest rollout or nil, for a caller that may write it.
func (s *Service) latest(
	ctx context.Context, project *config.Project, env *config.Environment,
) (*store.Rollout, error) {
	r, err := s.Store.LatestRollout(ctx, project.Name, env.Name)
	if err == nil && isActive(r) {
		err = r.Understood()
	}
	return r, err
}

func (s *Service) catalogue(ctx context.Context, project *config.Project) (catalogue.Catalogue, error) {
	history, err := s.Store.History(ctx, project.Name)
	return catalogue.New(project, history), err
}

func isActive(r *store.Rollout) bool { return r != nil && !r.State.HasEnded() }

func errBusy(r *store.Rollout) error {
	return fault.Refused.Errorf("rollout %d, of %s, is %s in %s, and one runs at a time: let it finish, "+
		"or end it with \"holdfast rollout rollback\" or \"holdfast rollout abort\"",
		r.ID, titleOf(r), r.State, r.Environment)
}
