package dashboard

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/store"
)

type tokensPage struct {
	listPage[store.Token]
	Roles []access.Role
	// Name and Secret are those of a token that has just been made.
	Name, Secret string
}

func (d *dashboard) adminRoutes() {
	db := d.Releases.Store
	d.page("/admin/tokens", access.Admin, func(v *visit) (view, error) { return v.tokens("", "") })
	d.form("/admin/tokens", access.Admin, func(v *visit) (string, error) {
		name := strings.TrimSpace(v.PostForm("name"))
		role, err := access.ParseRole(v.PostForm("role"))
		if err != nil {
			return "", err
		}
		secret, err := db.CreateToken(v.ctx, v.actor, name, role)
		if err != nil {
			return "", err
		}
		// The answer is the page itself: a redirect would have to keep the secret somewhere.
		page, err := v.tokens(name, secret)
		if err == nil {
			v.render(http.StatusCreated, page)
		}
		return "", err
	})
	d.form("/admin/tokens/revoke", access.Admin, func(v *visit) (string, error) {
		return "/admin/tokens", db.RevokeToken(v.ctx, v.actor, v.PostForm("name"))
	})
	d.page("/admin/deliveries", access.Admin, func(v *visit) (view, error) {
		page, err := paged(v, func(p store.Page) ([]store.Delivery, int64, error) { return db.Deliveries(v.ctx, p) })
		return view{template: "deliveries", Title: "Webhook deliveries", Tab: "admin", Body: page}, err
	})
	d.form("/admin/deliveries/replay", access.Admin, func(v *visit) (string, error) {
		id, _ := strconv.ParseInt(v.PostForm("id"), 10, 64) // 0 names no delivery.
		_, err := d.Releases.Redeliver(v.ctx, d.Config.Load().Projects, id)
		return "/admin/deliveries", err
	})
	d.page("/admin/audit", access.Admin, func(v *visit) (view, error) {
		page, err := paged(v, func(p store.Page) ([]store.AuditRecord, int64, error) { return db.AuditLog(v.ctx, p) })
		return view{template: "audit", Title: "Audit log", Tab: "admin", Body: page}, err
	})
}

func (v *visit) tokens(name, secret string) (view, error) {
	page, err := paged(v, func(p store.Page) ([]store.Token, int64, error) { return v.Releases.Store.Tokens(v.ctx, p) })
	return view{template: "tokens", Title: "Tokens", Tab: "admin", Body: tokensPage{listPage: page, Roles: access.Roles, Name: name, Secret: secret}}, err
}
