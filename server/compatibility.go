package server

import (
	"context"
	"net/http"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/rollout"
)

type toProject[T any] struct {
	InProject
	Body T
}

type gridRequest struct {
	InProject
	Components []string `query:"components" doc:"Default: all. One alone is paired with every other."`
	Versions   int      `query:"versions" minimum:"1" maximum:"100" default:"8" doc:"How many of each component's highest versions."`
}

func (s *server) compatibilityRoutes() {
	handleProject(s, operation{route: "POST /checks", id: "check", summary: "Judge a mix of versions, or an upgrade; nothing is written", role: access.Viewer},
		func(ctx context.Context, project *config.Project, in *toProject[rollout.Question]) (*reply[rollout.Report], error) {
			return replyWith(s.Rollouts.Check(ctx, project, in.Body))
		})
	handleProject(s, operation{route: "GET /compatibility", id: "get-compatibility", summary: "What is known of each pair of versions", role: access.Viewer},
		func(ctx context.Context, project *config.Project, in *gridRequest) (*listReply[compat.Grid], error) {
			grids, err := s.Rollouts.Grids(ctx, project, in.Components, in.Versions)
			return listOf(Paged{}, grids, 0, err)
		})
	handleProject(s, operation{route: "GET /evidence", id: "list-evidence", summary: "List the test results, newest first", role: access.Viewer},
		func(ctx context.Context, project *config.Project, in *pagedInProject) (*listReply[compat.Result], error) {
			results, next, err := s.Rollouts.Results(ctx, project, in.page())
			return listOf(in.Paged, results, next, err)
		})
	handleProject(s, operation{route: "POST /evidence", id: "add-evidence", summary: "Report a test result for a set of digests", role: access.CI, status: http.StatusCreated},
		func(ctx context.Context, project *config.Project, in *toProject[rollout.Testimony]) (*reply[compat.Result], error) {
			return replyWith(s.Rollouts.AddResult(ctx, actorOf(ctx), project, in.Body))
		})
}
