package server

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/identity"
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
	scheme, secret, _ := strings.Cut(c.GetHeader("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		challenge(c, "send a token as \"Authorization: Bearer TOKEN\"; make one with \"holdfast token create\"")
		return
	}
	if actions := s.Config.Load().Actions; actions != nil && strings.Count(secret, ".") == 2 {
		s.authenticateJob(c, actions, strings.TrimSpace(secret))
		return
	}
	switch actor, known, err := s.Releases.Store.Authenticate(c.Request.Context(), strings.TrimSpace(secret)); {
	case err != nil:
		s.Log.Error("a token could not be checked", "error", fault.Redacted(err))
		refuse(c, http.StatusServiceUnavailable, "the database does not answer")
	case !known:
		s.reject(c, "the token is not known: it may have been revoked")
	default:
		c.Request = withActor(c.Request, actor)
	}
}

func (s *server) authenticateJob(c *gin.Context, actions *identity.Actions, token string) {
	switch actor, err := actions.Authenticate(c.Request.Context(), token); {
	case errors.Is(err, identity.ErrRejected):
		s.reject(c, err.Error())
	case err != nil:
		fail(c, err)
	default:
		c.Request = withActor(c.Request, actor)
	}
}

// reject answers a credential that is wrong.
func (s *server) reject(c *gin.Context, detail string) {
	if err := s.gate.fail(c); err != nil {
		refuse(c, http.StatusTooManyRequests, err.Error())
	} else {
		challenge(c, detail)
	}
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
