// Package daemon is the service's background work: the job handlers, and all that runs on a timer.
package daemon

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-release/holdfast/internal/app"
	"github.com/holdfast-release/holdfast/internal/fault"
)

const (
	announceInterval = time.Second
	pruneInterval    = time.Hour
	sweepInterval    = 5 * time.Second
	// sweepGrace keeps the sweep from doubling a job that is merely a little late.
	sweepGrace = 5 * time.Second
)

// Daemon does the work that requests have stored.
type Daemon struct {
	App *app.App
	// With an interval of 0, that work is done only at the start.
	PollInterval, VerifyInterval time.Duration
}

// chore is work that runs on a timer.
type chore struct {
	// doing names it in the log.
	doing    string
	interval time.Duration
	do       func(context.Context, *app.Services) error
}

// Run works until ctx ends.
func (d *Daemon) Run(ctx context.Context) error {
	chores := []chore{
		{"reloading the configuration", reloadInterval, d.reloader()},
		{"announcing", announceInterval, announce},
		{"verifying", d.VerifyInterval, d.verify},
		{"pruning", pruneInterval, prune},
		{"polling", d.PollInterval, pollRepositories},
		{"polling the environments", d.PollInterval, pollEnvironments},
		{"sweeping", sweepInterval, sweeper()},
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return d.App.Queue.Run(ctx, d.handlers()) })
	for _, c := range chores {
		group.Go(func() error {
			d.repeat(ctx, c)
			return nil
		})
	}
	return group.Wait()
}

// repeat outlasts failures, as the database may be restarting.
func (d *Daemon) repeat(ctx context.Context, c chore) {
	ticks := time.Tick(c.interval)
	for {
		if err := c.do(ctx, d.App.Services()); err != nil && ctx.Err() == nil {
			d.App.Log.Error(c.doing+" failed", "error", fault.Redacted(err))
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}
