package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/rollout"
)

// maxListing is the YAML of some ten thousand pods.
const maxListing = 128 << 20

// InEnvironment is the part of a request that names an environment.
type InEnvironment struct {
	InProject
	Environment string `path:"environment"`
}

type toEnvironment[T any] struct {
	InEnvironment
	Body T
}

type adoptRequest struct {
	InEnvironment
	DryRun bool `query:"dryRun" doc:"Only tries the write."`
}

type rolloutsRequest struct {
	InProject
	Paged
	Environment string `query:"environment"`
}

type rolloutRequest struct {
	InProject
	ID int64 `path:"id"`
}

func (s *server) environmentRoutes() {
	handleProject(s, operation{route: "GET /environments", id: "list-environments", summary: "Each environment's release and drift, from stored state", role: access.Viewer},
		func(ctx context.Context, project *config.Project, _ *InProject) (*listReply[rollout.Environment], error) {
			views, err := s.Rollouts.Environments(ctx, project)
			return listOf(Paged{}, views, 0, err)
		})
	handleProject(s, operation{route: "GET /environments/{environment}", id: "get-environment", summary: "One environment, from stored state", role: access.Viewer},
		func(ctx context.Context, project *config.Project, in *InEnvironment) (*reply[rollout.Environment], error) {
			return replyWith(s.Rollouts.Environment(ctx, project, in.Environment))
		})
	handleProject(s, operation{route: "POST /environments/{environment}/look", id: "look-at-environment", summary: "Look at the cluster now", role: access.CI},
		func(ctx context.Context, project *config.Project, in *InEnvironment) (*reply[rollout.Environment], error) {
			return replyWith(s.Rollouts.Observe(ctx, project, in.Environment))
		})
	handleProject(s, operation{route: "POST /environments/{environment}/impact", id: "preview-rollout", summary: "What would restart; nothing is written", role: access.Viewer, maxBody: maxListing},
		func(ctx context.Context, project *config.Project, in *toEnvironment[rollout.ImpactRequest]) (*reply[rollout.Impact], error) {
			return replyWith(s.Rollouts.Impact(ctx, project, in.Environment, in.Body))
		})
	handleProject(s, operation{route: "POST /environments/{environment}/adopt", id: "adopt-environment", summary: "Write the running references to the ConfigMap", role: access.Manager},
		func(ctx context.Context, project *config.Project, in *adoptRequest) (*reply[rollout.Adoption], error) {
			return replyWith(s.Rollouts.Adopt(ctx, actorOf(ctx), project, in.Environment, in.DryRun))
		})
}

func (s *server) rolloutRoutes() {
	handleProject(s, operation{route: "GET /rollouts", id: "list-rollouts", summary: "List the rollouts, newest first", role: access.Viewer},
		func(ctx context.Context, project *config.Project, in *rolloutsRequest) (*listReply[rollout.View], error) {
			views, next, err := s.Rollouts.List(ctx, project, in.Environment, in.page())
			out, err := listOf(in.Paged, views, next, err)
			if in.Environment != "" {
				out.Link = strings.Replace(out.Link, "<?", "<?environment="+in.Environment+"&", 1)
			}
			return out, err
		})
	handleProject(s, operation{route: "GET /rollouts/{id}", id: "get-rollout", summary: "One rollout and its waves", role: access.Viewer},
		func(ctx context.Context, project *config.Project, in *rolloutRequest) (*reply[rollout.View], error) {
			return replyWith(s.Rollouts.Get(ctx, project, in.ID))
		})
	handleProject(s, operation{route: "POST /environments/{environment}/rollouts", id: "start-rollout", summary: "Start a rollout; the same request again answers 200 with the same rollout", role: access.CI, status: http.StatusAccepted},
		func(ctx context.Context, project *config.Project, in *toEnvironment[rollout.Order]) (*startReply[rollout.View], error) {
			view, created, err := s.Rollouts.Start(ctx, actorOf(ctx), project, in.Environment, in.Body)
			return startedAt(fmt.Sprintf("/api/v1/projects/%s/rollouts/%d", project.Name, view.ID), view, created), err
		})
	handleProject(s, operation{route: "POST /environments/{environment}/rollback", id: "roll-back", summary: "Undo the newest rollout, in waves", role: access.Manager},
		func(ctx context.Context, project *config.Project, in *toEnvironment[*rollout.Override]) (*reply[rollout.View], error) {
			return replyWith(s.Rollouts.Rollback(ctx, actorOf(ctx), project, in.Environment, *cmp.Or(in.Body, &rollout.Override{})))
		})
	environmentAction(s, "pause", "Start no further wave", access.CI, s.Rollouts.Pause)
	environmentAction(s, "resume", "Go on after a pause, the gate or a halt", access.Manager, s.Rollouts.Resume)
	environmentAction(s, "abort", "Restore the previous references, then free every hold", access.Manager, s.Rollouts.Abort)
	environmentAction(s, "release-holds", "One step of an abort that needs no record of the rollout; repeat it until it is done", access.Manager, s.Rollouts.ReleaseHolds)
}

func environmentAction[T any](s *server, name, summary string, role access.Role, act func(context.Context, access.Actor, *config.Project, string) (T, error)) {
	handleProject(s, operation{route: "POST /environments/{environment}/" + name, id: name + "-rollout", summary: summary, role: role},
		func(ctx context.Context, project *config.Project, in *InEnvironment) (*reply[T], error) {
			return replyWith(act(ctx, actorOf(ctx), project, in.Environment))
		})
}
