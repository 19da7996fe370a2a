// Package rollout brings a release to an environment, a wave at a time.
//
// Start checks all that can be checked, and stores a goal. Advance then takes one
// look at the cluster and does the next thing: hold the workloads, write the
// configuration, resume a wave, or judge it. It decides from what it sees and not
// from what it last did, so it can be killed at any point. The holds and the previous
// references are marked in the cluster, so even a lost database can be recovered from.
package rollout

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/jobs"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
	"github.com/holdfast-release/holdfast/internal/watch"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// Service has every use case of environments, rollouts and compatibility.
type Service struct{ *watch.Watcher }

// Override sets findings aside.
type Override struct {
	Rules  []string `json:"override,omitempty" doc:"Rules whose errors are set aside. Needs the role manager, and a reason."`
	Reason string   `json:"reason,omitempty" maxLength:"2000"`
}

// Order is a request to roll out.
type Order struct {
	Version string `json:"version" example:"v1.2.0"`
	Override
}

func (o Override) allow(by access.Actor) error {
	if len(o.Rules) == 0 {
		return nil
	}
	if err := by.Need(access.Manager, "overriding a finding"); err != nil || strings.TrimSpace(o.Reason) != "" {
		return err
	}
	return fault.Invalid.Errorf("an override needs a reason, which is stored with the rollout")
}

func lockName(project, environment string) string {
	return "environment " + project + " " + environment
}

// IsIdle reports whether no process is at work on an environment.
func (s *Service) IsIdle(ctx context.Context, project, environment string) bool {
	return s.Store.IsFree(ctx, lockName(project, environment))
}

// exclusively runs do as the environment's only writer, with its newest rollout or nil.
func (s *Service) exclusively(ctx context.Context, project *config.Project, environment string, do func(*config.Environment, *store.Rollout) error) error {
	env, err := project.Environment(environment)
	if err != nil {
		return err
	}
	unlock, err := s.Store.Lock(ctx, lockName(project.Name, env.Name))
	if err != nil {
		return err
	}
	defer unlock()
	latest, err := s.Store.LatestRollout(ctx, project.Name, env.Name)
	if err == nil && isActive(latest) {
		err = latest.Understood()
	}
	if err != nil {
		return err
	}
	return do(env, latest)
}

func isActive(r *store.Rollout) bool { return r != nil && !r.State.HasEnded() }

func busy(r *store.Rollout) error {
	return fault.Refused.Errorf("rollout %d, of %s, is %s in %s, and one runs at a time: let it finish, or end it with \"holdfast rollout rollback\" or \"holdfast rollout abort\"",
		r.ID, describe(r), r.State, r.Environment)
}

func describe(r *store.Rollout) string { return viewOf(r).Title() }

func sameVersion(a, b string) bool { return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v") }

// Start checks a release against an environment, and queues its rollout. The same order again returns the same rollout.
func (s *Service) Start(ctx context.Context, by access.Actor, project *config.Project, environment string, order Order) (view View, created bool, err error) {
	if _, err := version.Parse(order.Version); err != nil {
		return View{}, false, err
	}
	if err := order.allow(by); err != nil {
		return View{}, false, err
	}
	err = s.exclusively(ctx, project, environment, func(env *config.Environment, latest *store.Rollout) error {
		repeats := latest != nil && !latest.Goal.Back && sameVersion(latest.Version, order.Version)
		if view = viewOf(latest); isActive(latest) && repeats {
			return nil
		} else if isActive(latest) {
			return busy(latest)
		}
		if err := needCluster(env); err != nil {
			return err
		}
		p, err := s.preview(ctx, project, env, order.Version, "")
		if err != nil || repeats && latest.State == waves.Completed && p.changesNothing() {
			return err
		}
		view, err = s.begin(ctx, by, p, order.Override, nil)
		created = err == nil
		return err
	})
	return view, created, err
}

// Rollback takes an environment back to the references from before its newest rollout, which ends if it has not.
func (s *Service) Rollback(ctx context.Context, by access.Actor, project *config.Project, environment string, override Override) (view View, err error) {
	if err := override.allow(by); err != nil {
		return View{}, err
	}
	err = s.exclusively(ctx, project, environment, func(env *config.Environment, latest *store.Rollout) error {
		if view = viewOf(latest); latest != nil && latest.Goal.Back && latest.State != waves.Aborted {
			return nil // Asked twice, it must not go forward again.
		}
		p, err := s.previewBack(ctx, project, env, latest)
		if err == nil {
			view, err = s.begin(ctx, by, p, override, latest)
		}
		return err
	})
	return view, err
}

// begin stores a previewed rollout, in place of the one that it undoes, if any.
func (s *Service) begin(ctx context.Context, by access.Actor, p *preview, override Override, undone *store.Rollout) (View, error) {
	report, err := s.examine(ctx, p)
	if err == nil {
		err = report.Findings.Override(override.Rules)
	}
	if err != nil {
		return View{}, err
	}
	r := &store.Rollout{
		Project: p.project.Name, Environment: p.env.Name, Version: p.target.Version, State: waves.Running, Starter: by.Name, Goal: p.goal, Notes: p.notes(),
		Progress: waves.Progress{
			Phase: waves.Holding, From: p.running.Version, Predicted: p.impact.RestartPods,
			Waves: []waves.Run{}, Planned: p.impact.Waves, Events: []waves.Event{}, Findings: report.Findings,
		},
	}
	if err := report.Findings.Refusal(fmt.Sprintf("%s cannot be rolled out to %s, and nothing was changed", describe(r), r.Environment)); err != nil {
		return View{}, err
	}
	detail := describe(r)
	if len(override.Rules) > 0 {
		r.Progress.Reason, detail = override.Reason, fmt.Sprintf("%s; overrode %s: %s", detail, strings.Join(override.Rules, ", "), override.Reason)
	}
	err = s.Store.Transaction(ctx, func(tx *store.Store) error {
		if undone != nil {
			undone.State, undone.Progress.Detail = waves.RolledBack, ""
			if err := tx.SaveRollout(ctx, undone); err != nil {
				return err
			}
		}
		if err := tx.CreateRollout(ctx, r); err != nil {
			return err
		}
		if err := tx.Audit(ctx, auditOf(by, r, "rollout.start", detail)); err != nil {
			return err
		}
		return s.Queue.Add(ctx, tx, Job(r))
	})
	return viewOf(r), err
}

// Job is the job that advances a rollout.
func Job(r *store.Rollout) jobs.Job {
	return jobs.Job{Task: jobs.Rollout, Project: r.Project, Subject: strconv.FormatInt(r.ID, 10)}
}

func auditOf(by access.Actor, r *store.Rollout, action, detail string) store.AuditRecord {
	return store.AuditRecord{Actor: by.Name, Action: action, Project: r.Project, Subject: fmt.Sprintf("%s #%d", r.Environment, r.ID), Detail: detail}
}
