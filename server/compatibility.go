package server

import (
	"net/http"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/evidence"
	"github.com/holdfast-release/holdfast/internal/rollout"
)

type gridRequest struct {
	InProject
	Components []string `query:"components" doc:"Default: all. One alone is paired with every other."`
	Versions   int      `query:"versions" minimum:"1" maximum:"100" default:"8" doc:"How many of each component's highest versions."`
}

func (s *server) compatibilityRoutes() {
	handleProject(s, operation{
		route: "POST /checks", id: "check", action: access.Preview,
		summary: "Judge a mix of versions, or an upgrade; nothing is written",
	}, func(c call, in *toProject[rollout.Question]) (*reply[rollout.Report], error) {
		return replyWith(c.Rollouts.Check(c.ctx, c.by, c.project, in.Body))
	})
	handleProject(s, operation{
		route: "GET /compatibility", id: "get-compatibility", action: access.Read,
		summary: "What is known of each pair of versions",
	}, func(c call, in *gridRequest) (*listReply[compat.Grid], error) {
		return wholeList(c.Evidence.Grids(c.ctx, c.by, c.project, in.Components, in.Versions))
	})
	handleProject(s, operation{
		route: "GET /evidence", id: "list-evidence", action: access.Read,
		summary: "List the test results, newest first",
	}, func(c call, in *pagedInProject) (*listReply[compat.Result], error) {
		results, next, err := c.Evidence.List(c.ctx, c.by, c.project, in.page())
		return pageOf(in.Paged, results, next, err)
	})
	handleProject(s, operation{
		route: "POST /evidence", id: "add-evidence", action: access.AddEvidence, status: http.StatusCreated,
		summary: "Report a test result for a set of digests",
	}, func(c call, in *toProject[evidence.TestResult]) (*reply[compat.Result], error) {
		return replyWith(c.Evidence.Add(c.ctx, c.by, c.project, in.Body))
	})
}
