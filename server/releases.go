package server

import (
	"context"
	"net/http"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/release"
)

// InRelease is the part of a request that names a release.
type InRelease struct {
	InProject
	Version string `path:"version"`
}

type pagedInProject struct {
	InProject
	Paged
}

type startRequest struct {
	InProject
	Body release.Order
}

type startReply struct {
	Status   int
	Location string `header:"Location"`
	Body     release.View
}

func (s *server) releaseRoutes() {
	handleProject(s, operation{route: "GET /releases", id: "list-releases", summary: "List the releases, newest first", role: access.Viewer},
		func(ctx context.Context, project *config.Project, in *pagedInProject) (*listReply[release.View], error) {
			views, next, err := s.Releases.List(ctx, project, in.page())
			return listOf(in.Paged, views, next, err)
		})
	handleProject(s, operation{route: "POST /releases", id: "start-release", summary: "Start a release; the same request again answers 200 with the same release", role: access.CI, status: http.StatusAccepted},
		func(ctx context.Context, project *config.Project, in *startRequest) (*startReply, error) {
			view, created, err := s.Releases.Start(ctx, actorOf(ctx), project, in.Body)
			out := &startReply{Status: http.StatusOK, Location: "/api/v1/projects/" + project.Name + "/releases/" + view.Version, Body: view}
			if created {
				out.Status = http.StatusAccepted
			}
			return out, err
		})
	handleProject(s, operation{route: "GET /releases/{version}", id: "get-release", summary: "One release and its progress", role: access.Viewer},
		func(ctx context.Context, project *config.Project, in *InRelease) (*reply[release.View], error) {
			return replyWith(s.Releases.Get(ctx, project, in.Version))
		})
	s.releaseAction("retry", "Set a failed release going again", access.CI, s.Releases.Retry)
	s.releaseAction("cancel", "End a release that is not published", access.Manager, s.Releases.Cancel)
}

func (s *server) releaseAction(name, summary string, role access.Role, act func(context.Context, access.Actor, *config.Project, string) (release.View, error)) {
	handleProject(s, operation{route: "POST /releases/{version}/" + name, id: name + "-release", summary: summary, role: role},
		func(ctx context.Context, project *config.Project, in *InRelease) (*reply[release.View], error) {
			return replyWith(act(ctx, actorOf(ctx), project, in.Version))
		})
}
