package server

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/store"
)

// operation is a route of the API, such as "GET /projects".
type operation struct {
	route, id, summary string
	role               access.Role
	// status is that of success, if not 200.
	status int
	// maxBody is the largest body in bytes, if not huma's megabyte.
	maxBody int64
}

// handle adds a route. huma only documents security, so the role is enforced here, before the body is read.
func handle[In, Out any](s *server, op operation, handler func(context.Context, *In) (*Out, error)) {
	method, route, _ := strings.Cut(op.route, " ")
	checkRole := func(ctx huma.Context, next func(huma.Context)) {
		if err := actorOf(ctx.Context()).Need(op.role, "this request"); err != nil {
			_ = huma.WriteErr(s.api, ctx, http.StatusForbidden, err.Error()) // A caller that has gone needs no answer.
		} else {
			next(ctx)
		}
	}
	huma.Register(s.api, huma.Operation{
		Method: method, Path: "/api/v1" + route, OperationID: op.id, Summary: op.summary, DefaultStatus: op.status, MaxBodyBytes: op.maxBody,
		Description: fmt.Sprintf("Needs the role `%s`.", op.role), Middlewares: huma.Middlewares{checkRole},
	}, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, problem(err)
		}
		return out, nil
	})
}

// InProject is the part of a request that names a project.
type InProject struct {
	Project string `path:"project"`
}

func (in InProject) projectName() string { return in.Project }

// handleProject is handle for a route under a project.
func handleProject[In interface{ projectName() string }, Out any](s *server, op operation, handler func(context.Context, *config.Project, *In) (*Out, error)) {
	op.route = strings.Replace(op.route, " ", " /projects/{project}", 1)
	handle(s, op, func(ctx context.Context, in *In) (*Out, error) {
		project, err := s.Config.Load().Project((*in).projectName())
		if err != nil {
			return nil, err
		}
		return handler(ctx, project, in)
	})
}

type reply[T any] struct{ Body T }

func replyWith[T any](body T, err error) (*reply[T], error) { return &reply[T]{Body: body}, err }

type startReply[T any] struct {
	Status   int
	Location string `header:"Location"`
	Body     T
}

// startedAt answers 202 for new work, and 200 for work that the same request began before.
func startedAt[T any](location string, body T, created bool) *startReply[T] {
	status := http.StatusOK
	if created {
		status = http.StatusAccepted
	}
	return &startReply[T]{Status: status, Location: location, Body: body}
}

// Paged is the part of a request that names a page.
type Paged struct {
	Cursor int64 `query:"cursor" minimum:"0" doc:"The next of the page before."`
	Limit  int   `query:"limit" minimum:"1" maximum:"500" default:"50"`
}

func (p Paged) page() store.Page { return store.Page{Before: p.Cursor, Limit: p.Limit} }

// List is one page of a list.
type List[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
}

type listReply[T any] struct {
	Link string `header:"Link"`
	Body List[T]
}

func listOf[T any](asked Paged, items []T, next int64, err error) (*listReply[T], error) {
	out := &listReply[T]{Body: List[T]{Items: append([]T{}, items...)}}
	if next > 0 {
		out.Body.Next = strconv.FormatInt(next, 10)
		out.Link = fmt.Sprintf(`<?cursor=%d&limit=%d>; rel="next"`, next, asked.Limit)
	}
	return out, err
}
