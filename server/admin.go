package server

import (
	"context"
	"net/http"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/store"
)

// TokenRequest asks for a token.
type TokenRequest struct {
	Name string `json:"name"`
	Role string `json:"role" example:"ci"`
}

// NewToken is the only place where a token's secret is shown.
type NewToken struct {
	TokenRequest
	Token string `json:"token"`
}

type numbered struct {
	ID int64 `path:"id"`
}

type namedToken struct {
	Name string `path:"name"`
}

func (s *server) adminRoutes() {
	db := s.Releases.Store
	handleList(s, operation{route: "GET /tokens", id: "list-tokens", summary: "List the tokens"}, db.Tokens)
	handleList(s, operation{route: "GET /audit", id: "list-audit", summary: "List the record of every write"}, db.AuditLog)
	handleList(s, operation{route: "GET /deliveries", id: "list-deliveries", summary: "List the webhooks that were accepted"}, db.Deliveries)
	handle(s, operation{route: "POST /deliveries/{id}/replay", id: "replay-delivery", summary: "Act on a webhook again", role: access.Admin},
		func(ctx context.Context, in *numbered) (*reply[store.Delivery], error) {
			return replyWith(s.Releases.Redeliver(ctx, s.Config.Load().Projects, in.ID))
		})
	handle(s, operation{route: "POST /tokens", id: "create-token", summary: "Make a token", role: access.Admin, status: http.StatusCreated},
		func(ctx context.Context, in *struct{ Body TokenRequest }) (*reply[NewToken], error) {
			role, err := access.ParseRole(in.Body.Role)
			if err != nil {
				return nil, err
			}
			secret, err := db.CreateToken(ctx, actorOf(ctx), in.Body.Name, role)
			return replyWith(NewToken{TokenRequest: in.Body, Token: secret}, err)
		})
	handle(s, operation{route: "DELETE /tokens/{name}", id: "revoke-token", summary: "Revoke a token", role: access.Admin},
		func(ctx context.Context, in *namedToken) (*struct{}, error) {
			return nil, db.RevokeToken(ctx, actorOf(ctx), in.Name)
		})
}

// handleList adds a list that only an admin may read.
func handleList[T any](s *server, op operation, list func(context.Context, store.Page) ([]T, int64, error)) {
	op.role = access.Admin
	handle(s, op, func(ctx context.Context, in *struct{ Paged }) (*listReply[T], error) {
		items, next, err := list(ctx, in.page())
		return listOf(in.Paged, items, next, err)
	})
}
