package server

import (
	"cmp"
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

// withBody is a request on a release whose body may be left out.
type withBody[T any] struct {
	InRelease
	Body *T
}

// Approval is a manager's yes.
type Approval struct {
	Plan string `json:"plan,omitempty" doc:"The id of the plan that was looked at."`
}

// Withdrawal says why a release is taken out of use.
type Withdrawal struct {
	Reason string `json:"reason" maxLength:"2000"`
}

// Replan asks for the lead to be planned again.
type Replan struct {
	Approval
	DryRun bool `json:"dryRun,omitempty"`
}

// ImportOptions say what to import.
type ImportOptions struct {
	Since  string `json:"since,omitempty" doc:"The lowest version to import."`
	DryRun bool   `json:"dryRun,omitempty"`
}

type comparisonRequest struct {
	InProject
	From string `query:"from" required:"true"`
	To   string `query:"to" doc:"Default: the highest published."`
}

type importRequest struct {
	InProject
	Body ImportOptions
}

type reportRequest struct {
	InRelease
	Component string `path:"component"`
	Body      release.Report
}

func (s *server) releaseRoutes() {
	handleProject(s, operation{route: "GET /releases", id: "list-releases", summary: "List the releases, newest first", role: access.Viewer},
		func(ctx context.Context, project *config.Project, in *pagedInProject) (*listReply[release.View], error) {
			views, next, err := s.Releases.List(ctx, project, in.page())
			return listOf(in.Paged, views, next, err)
		})
	handleProject(s, operation{route: "POST /releases", id: "start-release", summary: "Start a release; the same request again answers 200 with the same release", role: access.CI, status: http.StatusAccepted},
		func(ctx context.Context, project *config.Project, in *startRequest) (*startReply[release.View], error) {
			view, created, err := s.Releases.Start(ctx, actorOf(ctx), project, in.Body)
			return startedAt("/api/v1/projects/"+project.Name+"/releases/"+view.Version, view, created), err
		})
	handleProject(s, operation{route: "GET /releases/{version}", id: "get-release", summary: "One release and its progress", role: access.Viewer},
		func(ctx context.Context, project *config.Project, in *InRelease) (*reply[release.View], error) {
			return replyWith(s.Releases.Get(ctx, project, in.Version))
		})
	handleProject(s, operation{route: "POST /releases/{version}/approve", id: "approve-release", summary: "Approve a proposed release", role: access.Manager},
		func(ctx context.Context, project *config.Project, in *withBody[Approval]) (*reply[release.View], error) {
			return replyWith(s.Releases.Approve(ctx, actorOf(ctx), project, in.Version, cmp.Or(in.Body, &Approval{}).Plan))
		})
	handleProject(s, operation{route: "POST /releases/{version}/withdraw", id: "withdraw-release", summary: "Take a published release out of use", role: access.Manager},
		func(ctx context.Context, project *config.Project, in *withBody[Withdrawal]) (*reply[release.View], error) {
			return replyWith(s.Releases.Withdraw(ctx, actorOf(ctx), project, in.Version, cmp.Or(in.Body, &Withdrawal{}).Reason))
		})
	handleProject(s, operation{route: "POST /releases/{version}/replan", id: "replan-release", summary: "Freeze the lead again, after its branch moved under the write-back", role: access.Manager},
		func(ctx context.Context, project *config.Project, in *withBody[Replan]) (*reply[release.View], error) {
			body := cmp.Or(in.Body, &Replan{})
			return replyWith(s.Releases.Replan(ctx, actorOf(ctx), project, in.Version, body.Plan, body.DryRun))
		})
	handleProject(s, operation{route: "GET /comparison", id: "compare-releases", summary: "What differs between two published releases", role: access.Viewer},
		func(ctx context.Context, project *config.Project, in *comparisonRequest) (*reply[release.Comparison], error) {
			return replyWith(s.Releases.Compare(ctx, project, in.From, in.To))
		})
	handleProject(s, operation{route: "GET /builds", id: "list-builds", summary: "What CI should build and report now", role: access.Viewer},
		func(ctx context.Context, project *config.Project, _ *InProject) (*listReply[release.Build], error) {
			builds, err := s.Releases.Builds(ctx, project)
			return listOf(Paged{}, builds, 0, err)
		})
	handleProject(s, operation{route: "POST /releases/{version}/builds/{component}", id: "report-build", summary: "Report a build's digest, or its failure", role: access.CI},
		func(ctx context.Context, project *config.Project, in *reportRequest) (*reply[release.View], error) {
			return replyWith(s.Releases.Report(ctx, actorOf(ctx), project, in.Version, in.Component, in.Body))
		})
	handleProject(s, operation{route: "POST /imports", id: "import-releases", summary: "Read past releases from the tags", role: access.Manager},
		func(ctx context.Context, project *config.Project, in *importRequest) (*reply[release.Import], error) {
			return replyWith(s.Releases.Import(ctx, actorOf(ctx), project, in.Body.Since, in.Body.DryRun))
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
