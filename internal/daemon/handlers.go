package daemon

import (
	"context"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/app"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/jobs"
)

// work is a job's handler, with the job's project looked up. It returns what a jobs.Handler does.
type work func(ctx context.Context, s *app.Services, project *config.Project, subject string) (time.Duration, error)

func (d *Daemon) handlers() map[jobs.Task]jobs.Handler {
	return map[jobs.Task]jobs.Handler{
		jobs.Scan:        d.handler(scan),
		jobs.Review:      d.handler(review),
		jobs.Release:     d.handler(advanceRelease),
		jobs.Rollout:     d.handler(advanceRollout),
		jobs.Environment: d.handler(observe),
	}
}

// handler drops a job for a project that this replica does not have. The sweep of one that has it queues it again.
func (d *Daemon) handler(do work) jobs.Handler {
	return func(ctx context.Context, job jobs.Job) (time.Duration, error) {
		services := d.App.Services()
		if project, err := services.Config.Project(job.Project); err == nil {
			return do(ctx, services, project, job.Subject)
		}
		return 0, nil
	}
}

func scan(ctx context.Context, s *app.Services, project *config.Project, repo string) (time.Duration, error) {
	return 0, s.Watch.Scan(ctx, project, repo)
}

func review(ctx context.Context, s *app.Services, project *config.Project, pull string) (time.Duration, error) {
	return 0, s.Watch.Review(ctx, project, pull)
}

func advanceRelease(
	ctx context.Context, s *app.Services, project *config.Project, version string,
) (time.Duration, error) {
	return s.Releases.Advance(ctx, project, version)
}

func advanceRollout(ctx context.Context, s *app.Services, project *config.Project, id string) (time.Duration, error) {
	return s.Rollouts.Advance(ctx, project, id)
}

func observe(ctx context.Context, s *app.Services, project *config.Project, environment string) (time.Duration, error) {
	_, err := s.Rollouts.Observe(ctx, access.System, project, environment)
	return 0, err
}
