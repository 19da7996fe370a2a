package dashboard

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/identity"
	"github.com/holdfast-release/holdfast/internal/store"
)

const (
	sessionCookie = "holdfast_session"
	attemptCookie = "holdfast_sign_in"
	// sessionLife also bounds how long a change of someone's groups goes unnoticed.
	sessionLife = 12 * time.Hour
	// LinkPath is followed by a link's secret.
	LinkPath = "/sign-in/link?code="
)

type signInPage struct {
	Next, Error string
	OIDC        bool
}

func (d *dashboard) signInRoutes() {
	open := func(handle func(*visit) error) gin.HandlerFunc {
		return func(c *gin.Context) {
			v := d.visit(c)
			if err := handle(v); err == nil {
				return
			} else if refusal := d.gate(c); refusal != nil {
				v.askToSignIn(http.StatusTooManyRequests, refusal.Error())
			} else {
				v.askToSignIn(fault.KindOf(err).Status(), fault.Redact(err.Error()))
			}
		}
	}
	d.router.GET("/sign-in", func(c *gin.Context) { d.visit(c).askToSignIn(http.StatusOK, "") })
	d.router.POST("/sign-in", open((*visit).signInByToken))
	d.router.GET("/sign-in/link", open((*visit).signInByLink))
	d.router.GET("/sign-in/oidc", open((*visit).leaveForProvider))
	d.router.GET("/sign-in/callback", open((*visit).returnFromProvider))
	d.form("/sign-out", access.Viewer, func(v *visit) (string, error) {
		secret, _ := v.Cookie(sessionCookie)
		v.setCookie(sessionCookie, "", -time.Second)
		return "/sign-in", d.Releases.Store.EndSession(v.ctx, secret)
	})
}

func (v *visit) askToSignIn(status int, problem string) {
	page := signInPage{Next: localPath(v.Request.FormValue("next")), Error: problem, OIDC: v.Config.Load().SignIn != nil}
	v.render(status, view{template: "sign-in", Title: "Sign in", Body: page})
}

var ownPage = regexp.MustCompile(`^/(projects|admin)/[\w./%?&=+-]*$`)

// localPath keeps a sign-in from leading to another site.
func localPath(path string) string {
	if ownPage.MatchString(path) {
		return path
	}
	return "/"
}

func (v *visit) origin() string {
	scheme := "http://"
	if v.Request.TLS != nil || v.GetHeader("X-Forwarded-Proto") == "https" {
		scheme = "https://"
	}
	return cmp.Or(v.Config.Load().URL, scheme+v.Request.Host)
}

func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.Writer, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(v.origin(), "https:"),
	})
}

func (v *visit) startSession(actor access.Actor, way, next string) error {
	secret, err := v.Releases.Store.CreateSession(v.ctx, store.Browser, actor, sessionLife, way)
	if err == nil {
		v.setCookie(sessionCookie, secret, sessionLife)
		v.Redirect(http.StatusSeeOther, localPath(next))
	}
	return err
}

func (v *visit) signInByToken() error {
	actor, known, err := v.Releases.Store.Authenticate(v.ctx, strings.TrimSpace(v.PostForm("token")))
	if err != nil || !known {
		return cmp.Or(err, fault.Forbidden.Errorf("that token is not known; it may have been revoked"))
	}
	return v.startSession(actor, "by token", v.PostForm("next"))
}

func (v *visit) signInByLink() error {
	actor, err := v.Releases.Store.RedeemLink(v.ctx, v.Query("code"))
	if err != nil || actor.Name == "" {
		return cmp.Or(err, fault.Forbidden.Errorf("that link has been used, or has expired; sign in with a token instead"))
	}
	return v.startSession(actor, "by link", "/")
}

var errNoProvider = fault.NotFound.Errorf("single sign-on is not configured")

func (v *visit) leaveForProvider() error {
	people := v.Config.Load().SignIn
	if people == nil {
		return errNoProvider
	}
	address, attempt, err := people.Begin(v.ctx, v.origin()+"/sign-in/callback")
	if err == nil {
		kept := url.Values{"state": {attempt.State}, "nonce": {attempt.Nonce}, "verifier": {attempt.Verifier}, "next": {localPath(v.Query("next"))}}
		v.setCookie(attemptCookie, kept.Encode(), identity.AttemptLife)
		v.Redirect(http.StatusSeeOther, address)
	}
	return err
}

func (v *visit) returnFromProvider() error {
	people := v.Config.Load().SignIn
	if people == nil {
		return errNoProvider
	}
	var kept url.Values
	if cookie, err := v.Request.Cookie(attemptCookie); err == nil {
		kept, _ = url.ParseQuery(cookie.Value) // What cannot be read fails the check of the state.
	}
	v.setCookie(attemptCookie, "", -time.Second)
	if refusal := v.Query("error"); refusal != "" && kept.Get("state") == v.Query("state") && kept != nil {
		return fault.Forbidden.Errorf("the provider refused the sign-in: %.200s", cmp.Or(v.Query("error_description"), refusal))
	}
	attempt := identity.Attempt{State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}
	actor, err := people.Finish(v.ctx, v.origin()+"/sign-in/callback", attempt, v.Query("state"), v.Query("code"))
	if err != nil {
		return err
	}
	return v.startSession(actor, "by OIDC", kept.Get("next"))
}
