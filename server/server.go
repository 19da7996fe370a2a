// Package server is Holdfast's HTTP face. It finds out who is calling, and hands
// over to the services; it decides nothing itself.
package server

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"github.com/holdfast-release/holdfast/internal/app"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/server/dashboard"
)

// Options are what a server is made of.
type Options struct {
	App *app.App
	// WebhookSecret signs GitHub's deliveries. With none, all are refused.
	WebhookSecret string
	// Push is nil outside the demo.
	Push    dashboard.Push
	Version string
}

type server struct {
	Options
	api     huma.API
	metrics *metrics
	signIns signInLimiter
}

// New returns the handler of all routes.
func New(options Options) http.Handler {
	gin.SetMode(gin.ReleaseMode)
	s := &server{Options: options, metrics: newMetrics(options.App)}
	router := gin.New()
	router.HandleMethodNotAllowed = true
	router.RedirectTrailingSlash = false
	router.Use(s.observe, gin.CustomRecoveryWithWriter(nil, s.recover))

	router.GET("/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	router.GET("/readyz", s.ready)
	router.GET("/openapi.json", func(c *gin.Context) { c.JSON(http.StatusOK, s.api.OpenAPI()) })
	router.POST("/webhooks/github", s.webhook)
	router.Use(new(responseCache).serve)
	pages := dashboard.Mount(router, dashboard.Options{App: s.App, Push: s.Push, CountFailure: s.signIns.countFailure})
	router.Use(func(c *gin.Context) {
		if asksForMissingPage(c) {
			pages.NotFound(c)
		}
	})

	// Everything that is added from here on needs a token.
	router.Use(s.authenticate)
	router.GET("/metrics", gin.WrapH(s.metrics.handler))
	router.NoRoute(func(c *gin.Context) { refuse(c, http.StatusNotFound, "there is no such route: see /openapi.json") })
	router.NoMethod(func(c *gin.Context) {
		refuse(c, http.StatusMethodNotAllowed, "this route does not take that method")
	})
	s.api = humagin.New(router, apiConfig(options.Version))
	s.projectRoutes()
	s.matrixRoutes()
	s.releaseRoutes()
	s.decisionRoutes()
	s.buildRoutes()
	s.environmentRoutes()
	s.rolloutRoutes()
	s.compatibilityRoutes()
	s.adminRoutes()
	return router
}

func asksForMissingPage(c *gin.Context) bool {
	isBrowser := strings.Contains(c.GetHeader("Accept"), "text/html")
	return isBrowser && c.FullPath() == "" && !strings.HasPrefix(c.Request.URL.Path, "/api/")
}

func (s *server) ready(c *gin.Context) {
	ctx, cancel := context.WithTimeout(c.Request.Context(), 3*time.Second)
	defer cancel()
	if err := s.App.Services().Ops.Ping(ctx); err != nil {
		s.App.Log.Warn("the database does not answer", "error", fault.Redacted(err))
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
	status := c.Writer.Status()
	level := slog.LevelInfo
	if c.Request.Method == http.MethodGet && status < http.StatusBadRequest {
		level = slog.LevelDebug
	}
	s.metrics.observe(c.FullPath(), status, time.Since(start))
	s.App.Log.Log(c, level, "request", "method", c.Request.Method, "route", c.FullPath(), "status", status,
		"actor", actorOf(c.Request.Context()).Name, "duration", time.Since(start))
}

func (s *server) recover(c *gin.Context, cause any) {
	s.App.Log.Error("a request panicked", "route", c.FullPath(), "cause", cause)
	refuse(c, http.StatusInternalServerError, "Holdfast has a fault: its log has the details")
}
