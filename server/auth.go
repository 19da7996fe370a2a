package server

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/auth"
)

type actorKey struct{}

func actorOf(ctx context.Context) access.Actor {
	actor, _ := ctx.Value(actorKey{}).(access.Actor)
	return actor
}

func withActor(r *http.Request, actor access.Actor) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), actorKey{}, actor))
}

func (s *server) authenticate(c *gin.Context) {
	if actorOf(c.Request.Context()).Name != "" {
		return // The call comes from within the process.
	}
	scheme, token, _ := strings.Cut(c.GetHeader("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		challenge(c, "send a token as \"Authorization: Bearer TOKEN\"; make one with \"holdfast token create\"")
		return
	}
	actor, err := s.App.Services().Auth.Authenticate(c.Request.Context(), token)
	switch {
	case auth.IsRejection(err):
		s.reject(c, err.Error())
	case err != nil:
		fail(c, err)
	default:
		c.Request = withActor(c.Request, actor)
	}
}

// reject answers a credential that is wrong.
func (s *server) reject(c *gin.Context, detail string) {
	if tooMany := s.signIns.countFailure(c); tooMany != nil {
		refuse(c, http.StatusTooManyRequests, tooMany.Error())
		return
	}
	challenge(c, detail)
}

func challenge(c *gin.Context, detail string) {
	c.Header("WWW-Authenticate", "Bearer")
	refuse(c, http.StatusUnauthorized, detail)
}

// InProcess carries requests straight to a handler, as an actor. A command that
// works alone uses it, so that it behaves exactly as one given --server does.
type InProcess struct {
	Handler http.Handler
	Actor   access.Actor
}

// RoundTrip implements http.RoundTripper.
func (p InProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	response := httptest.NewRecorder()
	p.Handler.ServeHTTP(response, withActor(r, p.Actor))
	return response.Result(), nil
}
