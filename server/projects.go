package server

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
)

// Project is a project's name and those of its parts.
type Project struct {
	Name       string   `json:"name"`
	Components []string `json:"components"`
}

func (s *server) projectRoutes() {
	handle(s, operation{route: "GET /projects", id: "list-projects", summary: "List the projects", role: access.Viewer}, s.listProjects)
	handleProject(s, operation{route: "GET /changes", id: "get-changes", summary: "The current change sets, from stored state", role: access.Viewer},
		func(ctx context.Context, project *config.Project, in *changesRequest) (*reply[plan.Plan], error) {
			return replyWith(s.Releases.Changes(ctx, project, in.Line))
		})
	handleProject(s, operation{route: "POST /scans", id: "request-scan", summary: "Look at the repositories now", role: access.CI, status: http.StatusAccepted},
		func(ctx context.Context, project *config.Project, _ *InProject) (*struct{}, error) {
			return nil, s.Releases.Store.Transaction(ctx, func(tx *store.Store) error { return s.Releases.Request(ctx, tx, project) })
		})
	handleProject(s, operation{route: "GET /verification", id: "get-verification", summary: "The last check that the published tags and digests are still there", role: access.Viewer},
		func(ctx context.Context, project *config.Project, _ *InProject) (*reply[store.Verification], error) {
			return replyWith(s.Releases.Store.Verification(ctx, project.Name))
		})
	handleProject(s, operation{route: "POST /verification", id: "verify", summary: "Check the published tags and digests now", role: access.CI},
		func(ctx context.Context, project *config.Project, _ *InProject) (*reply[store.Verification], error) {
			return replyWith(s.Releases.Verify(ctx, project))
		})
	handleProject(s, operation{route: "POST /plans", id: "preview-release", summary: "What a release would do; nothing is written", role: access.Viewer},
		func(ctx context.Context, project *config.Project, in *planRequest) (*reply[plan.Plan], error) {
			return replyWith(s.Releases.Preview(ctx, project, in.Body))
		})
	handleProject(s, operation{route: "GET /matrix", id: "get-matrix", summary: "What a published release ships", role: access.Viewer}, s.matrix)
	// The body is rendered by hand, so its schema is declared by hand.
	schema := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[matrix.Matrix](), true, "")
	s.api.OpenAPI().Paths["/api/v1/projects/{project}/matrix"].Get.Responses["200"].Content = map[string]*huma.MediaType{
		"application/json": {Schema: schema}, "application/yaml": {}, "text/plain": {}, "text/markdown": {},
	}
}

type changesRequest struct {
	InProject
	Line string `query:"line" doc:"Default: main."`
}

type planRequest struct {
	InProject
	Body plan.Request
}

func (s *server) listProjects(_ context.Context, in *struct{ Paged }) (*listReply[Project], error) {
	all := s.Config.Load().Projects
	var projects []Project
	for _, project := range all[min(in.Cursor, int64(len(all))):] {
		if len(projects) == in.Limit {
			return listOf(in.Paged, projects, in.Cursor+int64(in.Limit), nil)
		}
		listed := Project{Name: project.Name}
		for _, component := range project.Components {
			listed.Components = append(listed.Components, component.Name)
		}
		projects = append(projects, listed)
	}
	return listOf(in.Paged, projects, 0, nil)
}

type matrixRequest struct {
	InProject
	Version     string `query:"version" doc:"Default: the highest published."`
	Format      string `query:"format" default:"json" enum:"json,yaml,modelmesh,kustomize,helm,env,markdown,text"`
	Pin         string `query:"pin" enum:"digest,tag" doc:"Write every reference this way."`
	IfNoneMatch string `header:"If-None-Match"`
}

type matrixReply struct {
	Status       int
	ContentType  string `header:"Content-Type"`
	ETag         string `header:"ETag"`
	CacheControl string `header:"Cache-Control"`
	Body         []byte
}

func (s *server) matrix(ctx context.Context, project *config.Project, in *matrixRequest) (*matrixReply, error) {
	m, err := s.Releases.Matrix(ctx, project, in.Version)
	if err != nil {
		return nil, err
	}
	body, err := matrix.Render(m, in.Format, matrix.Pin(in.Pin))
	sum := sha256.Sum256(body)
	out := &matrixReply{Status: http.StatusOK, ContentType: matrix.MediaType(in.Format), ETag: fmt.Sprintf(`"%x"`, sum[:16]), CacheControl: "private, no-cache", Body: body}
	if slices.ContainsFunc(strings.Split(in.IfNoneMatch, ","), func(tag string) bool {
		tag = strings.TrimPrefix(strings.TrimSpace(tag), "W/")
		return tag == out.ETag || tag == "*"
	}) {
		out.Status, out.Body = http.StatusNotModified, nil
	}
	return out, err
}
