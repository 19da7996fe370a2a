// Package server is Holdfast's HTTP face. It signs callers in, checks their
// role, and hands over to the services; it decides nothing itself.
package server

import (
	"context"
	"log/slog"
	"net/http"
	"path"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/release"
	"github.com/holdfast-release/holdfast/internal/rollout"
	"github.com/holdfast-release/holdfast/server/dashboard"
)

// Options are what a server is made of.
type Options struct {
	Config *atomic.Pointer[config.Config]
	// ConfigRefused is set while the file on disk is not the configuration in force.
	ConfigRefused *atomic.Bool
	Releases      *release.Service
	Rollouts      *rollout.Service
	// WebhookSecret signs GitHub's deliveries. With none, all are refused.
	WebhookSecret string
	// Push is set by the demo; see dashboard.Services.
	Push    func(ctx context.Context, component string, code bool) error
	Version string
	Log     *slog.Logger
}

type server struct {
	Options
	api     huma.API
	metrics *metrics
	gate    gate
}

// New returns the handler of all routes.
func New(options Options) http.Handler {
	gin.SetMode(gin.ReleaseMode)
	s := &server{Options: options, metrics: newMetrics(options)}
	router := gin.New()
	router.HandleMethodNotAllowed, router.RedirectTrailingSlash = true, false
	router.Use(s.observe, gin.CustomRecoveryWithWriter(nil, s.recover))

	router.GET("/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	router.GET("/readyz", s.ready)
	router.GET("/openapi.json", func(c *gin.Context) { c.JSON(http.StatusOK, s.api.OpenAPI()) })
	router.POST("/webhooks/github", s.webhook)
	router.Use(new(recent).serve)
	pages := dashboard.Services{Config: s.Config, Releases: s.Releases, Rollouts: s.Rollouts, Push: s.Push}
	dashboard.Mount(router, pages, s.gate.fail)

	// Everything that is added from here on needs a token.
	router.Use(func(c *gin.Context) {
		if c.FullPath() == "" && !strings.HasPrefix(c.Request.URL.Path, "/api/") && strings.Contains(c.GetHeader("Accept"), "text/html") {
			dashboard.NotFound(c, pages)
		}
	}, s.authenticate)
	router.GET("/metrics", gin.WrapH(s.metrics.handler))
	router.NoRoute(func(c *gin.Context) { refuse(c, http.StatusNotFound, "there is no such route: see /openapi.json") })
	router.NoMethod(func(c *gin.Context) { refuse(c, http.StatusMethodNotAllowed, "this route does not take that method") })
	s.api = humagin.New(router, apiConfig(options.Version))
	s.projectRoutes()
	s.releaseRoutes()
	s.environmentRoutes()
	s.rolloutRoutes()
	s.compatibilityRoutes()
	s.adminRoutes()
	return router
}

func apiConfig(version string) huma.Config {
	config := huma.DefaultConfig("Holdfast", version)
	// huma's own pages load from a CDN, and its schema links would add a field to every body.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	return config
}

// schemaName puts the package first, as several have a Component.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if strings.HasPrefix(t.Name(), "List[") {
		return "List" + schemaName(t.Field(0).Type.Elem(), hint)
	}
	name, pkg := huma.DefaultSchemaNamer(t, hint), path.Base(t.PkgPath())
	if !strings.Contains(t.PkgPath(), "/internal/") || strings.HasPrefix(strings.ToLower(name), pkg) {
		return name
	}
	return strings.ToUpper(pkg[:1]) + pkg[1:] + name
}

func (s *server) ready(c *gin.Context) {
	ctx, cancel := context.WithTimeout(c.Request.Context(), 3*time.Second)
	defer cancel()
	if err := s.Releases.Store.Ping(ctx); err != nil {
		s.Log.Warn("the database does not answer", "error", fault.Redacted(err))
		refuse(c, http.StatusServiceUnavailable, "the database does not answer")
		return
	}
	c.String(http.StatusOK, "ok\n")
}

// observe logs the route and not the URL, so that nothing a caller puts in a query is kept.
func (s *server) observe(c *gin.Context) {
	start := time.Now()
	c.Header("X-Content-Type-Options", "nosniff")
	c.Next()
	level, status := slog.LevelInfo, c.Writer.Status()
	if c.Request.Method == http.MethodGet && status < http.StatusBadRequest {
		level = slog.LevelDebug
	}
	s.metrics.observe(c.FullPath(), status, time.Since(start))
	s.Log.Log(c, level, "request", "method", c.Request.Method, "route", c.FullPath(), "status", status,
		"actor", actorOf(c.Request.Context()).Name, "duration", time.Since(start))
}

func (s *server) recover(c *gin.Context, cause any) {
	s.Log.Error("a request panicked", "route", c.FullPath(), "cause", cause)
	refuse(c, http.StatusInternalServerError, "Holdfast has a fault: its log has the details")
}
