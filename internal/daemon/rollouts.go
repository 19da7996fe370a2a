package daemon

import (
	"context"
	"time"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/jobs"
	"github.com/holdfast-release/holdfast/internal/rollout"
	"github.com/holdfast-release/holdfast/internal/store"
)

func (d *Daemon) rollouts() *rollout.Service { return &rollout.Service{Watcher: d.Watcher} }

func (d *Daemon) observe(ctx context.Context, project *config.Project, environment string) (time.Duration, error) {
	_, err := d.rollouts().Observe(ctx, project, environment)
	return 0, err
}

// pollEnvironments keeps each environment's release and drift current.
func (d *Daemon) pollEnvironments(ctx context.Context) error {
	var looks []jobs.Job
	for _, project := range d.Config.Load().Projects {
		for _, env := range project.Environments {
			// A cluster that is slow to answer must not gather a queue of looks.
			if d.rollouts().IsIdle(ctx, project.Name, env.Name) {
				looks = append(looks, jobs.Job{Task: jobs.Environment, Project: project.Name, Subject: env.Name})
			}
		}
	}
	return d.queue(ctx, looks)
}

func (d *Daemon) sweepRollouts(ctx context.Context) error {
	overdue, err := d.Store.OverdueRollouts(ctx, store.Now().Add(-sweepGrace))
	if err != nil {
		return err
	}
	var unfinished []jobs.Job
	for _, r := range overdue {
		if project := d.project(r.Project); project == nil {
			continue
		} else if _, err := project.Environment(r.Environment); err == nil && d.rollouts().IsIdle(ctx, r.Project, r.Environment) {
			unfinished = append(unfinished, rollout.Job(&r))
		}
	}
	return d.queue(ctx, unfinished)
}

func (d *Daemon) queue(ctx context.Context, work []jobs.Job) error {
	if len(work) == 0 {
		return nil
	}
	return d.Store.Transaction(ctx, func(tx *store.Store) error { return d.Queue.Add(ctx, tx, work...) })
}
