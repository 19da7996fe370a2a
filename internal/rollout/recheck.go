package rollout

import (
	"context"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/runner"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// recheck makes a rollout's checks again, as its wait for manifests may have lasted for days.
// It judges the frozen place and goal: a namespace that the configuration has gained since would not be held.
func (r *run) recheck(
	ctx context.Context, client *kube.Client, cluster waves.Cluster, found prerequisites,
) (compat.Findings, error) {
	env := environmentOf(r.Rollout)
	env.Provides = r.env.Provides
	p := &preview{
		snapshot:      &snapshot{project: r.project, env: env, client: client, cluster: cluster},
		goal:          r.Goal,
		prerequisites: found,
		manifests:     &manifestCheck{}, // The wait has settled those.
		place:         r.Target,
		latest:        r.Rollout,
	}
	asReleased := *r.project
	asReleased.Name = r.Target.Project
	var err error
	if p.releases, err = r.service.catalogue(ctx, &asReleased); err != nil {
		return nil, runner.Storage(err)
	}
	if p.target, err = p.releases.Release(r.Version); err != nil {
		return nil, err
	}
	p.running, _ = p.releases.Release(r.Progress.From) // It stays zero if no known release ran.
	p.goal.Managed = env.Managed
	if err := p.readSettings(p.goal); err != nil {
		return nil, err
	}
	p.assess()
	report, err := r.service.examine(ctx, p)
	return report.Findings, err
}
