// Package daemon is the service's background work: the job handlers, the poll and the sweep.
package daemon

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/jobs"
	"github.com/holdfast-release/holdfast/internal/release"
	"github.com/holdfast-release/holdfast/internal/store"
)

const (
	sweepInterval = 5 * time.Second
	// sweepGrace keeps the sweep from doubling a job that is merely a little late.
	sweepGrace = 5 * time.Second
)

// Daemon does the work that requests have stored.
type Daemon struct {
	*release.Service
	Config *atomic.Pointer[config.Config]
	// ConfigRefused is set while the file on disk is not the configuration in force.
	ConfigRefused *atomic.Bool
	// With an interval of 0, that work is done only at the start.
	PollInterval, VerifyInterval time.Duration
}

// Connect gives the services a job queue.
func (d *Daemon) Connect(ctx context.Context) (err error) {
	d.Queue, err = jobs.Open(ctx, d.Store, map[jobs.Task]jobs.Handler{
		jobs.Scan: d.handler(func(ctx context.Context, project *config.Project, repo string) (time.Duration, error) {
			return 0, d.Scan(ctx, project, repo)
		}),
		jobs.Release:     d.handler(d.Advance),
		jobs.Rollout:     d.handler(d.rollouts().Advance),
		jobs.Environment: d.handler(d.observe),
		jobs.Review: d.handler(func(ctx context.Context, project *config.Project, pull string) (time.Duration, error) {
			return 0, d.Review(ctx, project, pull)
		}),
	}, d.Log)
	return err
}

// handler drops a job for a project that this replica does not have; the sweep of one that has it queues the job again.
func (d *Daemon) handler(do func(context.Context, *config.Project, string) (time.Duration, error)) jobs.Handler {
	return func(ctx context.Context, job jobs.Job) (time.Duration, error) {
		if project := d.project(job.Project); project != nil {
			return do(ctx, project, job.Subject)
		}
		return 0, nil
	}
}

func (d *Daemon) project(name string) *config.Project {
	project, _ := d.Config.Load().Project(name)
	return project
}

// Run works until ctx ends.
func (d *Daemon) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return d.Queue.Run(ctx) })
	group.Go(func() error { return d.every(ctx, reloadInterval, "reloading the configuration", d.reloader()) })
	group.Go(func() error { return d.every(ctx, announceInterval, "announcing", d.announce) })
	group.Go(func() error { return d.every(ctx, d.VerifyInterval, "verifying", d.verify) })
	group.Go(func() error { return d.every(ctx, pruneInterval, "pruning", d.prune) })
	group.Go(func() error { return d.every(ctx, d.PollInterval, "polling", d.Poll) })
	group.Go(func() error { return d.every(ctx, sweepInterval, "sweeping", d.sweeper()) })
	group.Go(func() error { return d.every(ctx, d.PollInterval, "polling the environments", d.pollEnvironments) })
	group.Go(func() error { return d.every(ctx, sweepInterval, "sweeping the rollouts", d.sweepRollouts) })
	return group.Wait()
}

// every outlasts failures, as the database may be restarting.
func (d *Daemon) every(ctx context.Context, interval time.Duration, doing string, do func(context.Context) error) error {
	for ticks := time.Tick(interval); ; {
		if err := do(ctx); err != nil && ctx.Err() == nil {
			d.Log.Error(doing+" failed", "error", fault.Redacted(err))
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
}

// Poll asks for a look at every repository.
func (d *Daemon) Poll(ctx context.Context) error {
	return d.Store.Transaction(ctx, func(tx *store.Store) error {
		for _, project := range d.Config.Load().Projects {
			if err := d.Request(ctx, tx, project); err != nil {
				return err
			}
		}
		return nil
	})
}

// sweeper's first sweep takes up every running release at once, as its worker may be the process that this one replaces.
func (d *Daemon) sweeper() func(context.Context) error {
	lateBy := -time.Hour
	return func(ctx context.Context) error {
		defer func() { lateBy = sweepGrace }()
		return d.sweep(ctx, lateBy)
	}
}

// sweep queues whatever is unfinished: River rescues a dead worker's job only after hours.
func (d *Daemon) sweep(ctx context.Context, lateBy time.Duration) error {
	releases, err := d.Store.OverdueReleases(ctx, store.Now().Add(-lateBy))
	if err != nil {
		return err
	}
	scans, err := d.Store.PendingScans(ctx)
	if err != nil {
		return err
	}
	var unfinished []jobs.Job
	for _, r := range releases {
		if project := d.project(r.Project); project != nil && d.IsIdle(ctx, project) {
			unfinished = append(unfinished, jobs.Job{Task: jobs.Release, Project: r.Project, Subject: r.Version})
		}
	}
	for _, scan := range scans {
		if d.project(scan.Project) != nil {
			unfinished = append(unfinished, jobs.Job{Task: jobs.Scan, Project: scan.Project, Subject: scan.Repo})
		}
	}
	return d.queue(ctx, unfinished)
}
