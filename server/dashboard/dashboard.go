// Package dashboard serves the pages. They are rendered here, load nothing from
// elsewhere, work without their script, and call the same services as the API.
package dashboard

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/gin-gonic/gin"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/release"
	"github.com/holdfast-release/holdfast/internal/rollout"
)

// Services are what the pages call.
type Services struct {
	Config   *atomic.Pointer[config.Config]
	Releases *release.Service
	Rollouts *rollout.Service
	// Push, in the demo only, commits a change to code or to docs in a sample repository.
	Push func(ctx context.Context, component string, code bool) error
}

// Gate counts a failed sign-in, and returns an error if the caller has had too many. It is shared with the API.
type Gate func(*gin.Context) error

type dashboard struct {
	Services
	gate      Gate
	router    gin.IRoutes
	forecasts forecasts
}

const (
	policy      = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
	maxFormSize = 64 << 10
)

// Mount adds the pages to a router.
func Mount(router gin.IRouter, services Services, gate Gate) {
	d := &dashboard{Services: services, gate: gate, forecasts: forecasts{entries: map[string]*forecastEntry{}}}
	d.router = router.Group("/", d.guard)
	d.router.GET("/assets/:name", serveAsset)
	d.signInRoutes()
	d.nextRoutes()
	d.releaseRoutes()
	d.matrixRoutes()
	d.environmentRoutes()
	d.adminRoutes()
}

// NotFound answers a browser that asks for a page which does not exist.
func NotFound(c *gin.Context, services Services) {
	d := &dashboard{Services: services}
	d.guard(c)
	if v := d.enter(c, access.Viewer); v != nil {
		v.fail(fault.NotFound.Errorf("there is no such page"))
	}
}

var sameOrigin = http.NewCrossOriginProtection()

func (d *dashboard) guard(c *gin.Context) {
	c.Header("Content-Security-Policy", policy)
	c.Header("Referrer-Policy", "same-origin")
	c.Header("Cache-Control", "no-store")
	c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, maxFormSize)
	// This also covers the sign-in form, which has no session to bind a token to.
	if sameOrigin.Check(c.Request) != nil {
		d.visit(c).fail(fault.Forbidden.Errorf("the form was sent from another site"))
	}
}

// visit is one request by a browser.
type visit struct {
	*dashboard
	*gin.Context
	ctx     context.Context
	actor   access.Actor
	csrf    string
	project *config.Project
}

func (d *dashboard) visit(c *gin.Context) *visit {
	return &visit{dashboard: d, Context: c, ctx: c.Request.Context()}
}

// enter signs the visitor in, and checks their role and their form. It returns nil once it has answered.
func (d *dashboard) enter(c *gin.Context, role access.Role) *visit {
	v := d.visit(c)
	secret, _ := c.Cookie(sessionCookie)
	var err error
	if v.actor, err = d.Releases.Store.Session(v.ctx, secret); err != nil {
		v.fail(fault.Unavailable.Errorf("the database does not answer"))
		return nil
	}
	if v.actor.Name == "" {
		v.toSignIn()
		return nil
	}
	v.csrf = fmt.Sprintf("%x", sha256.Sum256([]byte("csrf "+secret)))
	if name := c.Param("project"); name != "" {
		v.project, err = d.Config.Load().Project(name)
	}
	if c.Request.Method == http.MethodPost && subtle.ConstantTimeCompare([]byte(c.PostForm("csrf")), []byte(v.csrf)) != 1 {
		err = fault.Forbidden.Errorf("the form is out of date, or is not from this session: go back, reload the page and send it again")
	}
	if err == nil {
		err = v.actor.Need(role, "this")
	}
	if err != nil {
		v.fail(err)
		return nil
	}
	return v
}

func (v *visit) toSignIn() {
	target := "/sign-in"
	if v.Request.Method == http.MethodGet && v.Request.URL.Path != "/" {
		target += "?next=" + url.QueryEscape(v.Request.URL.RequestURI())
	}
	v.Redirect(http.StatusSeeOther, target)
	v.Abort()
}

// route expands "~" to a project's prefix.
func route(path string) string { return strings.Replace(path, "~", "/projects/:project", 1) }

// page adds a page.
func (d *dashboard) page(path string, role access.Role, show func(*visit) (view, error)) {
	d.router.GET(route(path), func(c *gin.Context) {
		if v := d.enter(c, role); v != nil {
			v.answer(show(v))
		}
	})
}

// form adds an action, which leads to a page.
func (d *dashboard) form(path string, role access.Role, act func(*visit) (next string, err error)) {
	d.router.POST(route(path), func(c *gin.Context) {
		if v := d.enter(c, role); v != nil {
			v.lead(act(v))
		}
	})
}

func (v *visit) lead(next string, err error) {
	if err != nil {
		v.fail(err)
	} else if !v.Writer.Written() {
		v.Redirect(http.StatusSeeOther, next)
	}
}

// path returns the address of a page under the visit's project.
func (v *visit) path(elements ...string) string {
	path := "/projects/" + v.project.Name
	for _, element := range elements {
		path += "/" + url.PathEscape(element)
	}
	return path
}
