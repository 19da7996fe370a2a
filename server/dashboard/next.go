package dashboard

import (
	"net/http"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/release"
	"github.com/holdfast-release/holdfast/internal/store"
)

type nextPage struct {
	plan.Plan
	Forecasts    []forecast
	Verification store.Verification
	// Unfinished are releases that are on their way or have failed.
	Unfinished plan.History
	// Candidates are what a final could be made from.
	Candidates plan.History
}

type previewPage struct {
	plan.Plan
	Request   plan.Request
	Forecasts []forecast
}

type componentPage struct {
	plan.Component
	// Link is the page's own address up to the page number, and Back that of the page that it belongs to.
	Link, Back  string
	Page, Pages int
	Shown       []inputs.File
}

func (d *dashboard) nextRoutes() {
	d.page("/", access.Viewer, func(v *visit) (view, error) {
		v.Redirect(http.StatusSeeOther, "/projects/"+d.Config.Load().Projects[0].Name)
		return view{}, nil
	})
	d.page("~", access.Viewer, (*visit).next)
	d.page("~/preview", access.Viewer, (*visit).preview)
	d.page("~/changes/:component", access.Viewer, func(v *visit) (view, error) {
		changes, err := d.Releases.Changes(v.ctx, v.project, v.Query("line"))
		if err != nil {
			return view{}, err
		}
		return v.component(changes, "next", v.path("changes", v.Param("component"))+"?line="+changes.Line+"&", v.path()+"?line="+changes.Line)
	})
	d.form("~/scan", access.CI, func(v *visit) (string, error) { return v.path(), v.scan() })
	d.form("~/releases", access.Manager, func(v *visit) (string, error) {
		order := release.Order{Request: v.request(), PlanID: v.PostForm("plan"), Acknowledge: v.PostForm("acknowledge") != ""}
		started, _, err := d.Releases.Start(v.ctx, v.actor, v.project, order)
		return v.path("releases", started.Version), err
	})
	if d.Push != nil {
		d.form("~/demo-push", access.Manager, func(v *visit) (string, error) {
			if _, err := v.project.Component(v.PostForm("component")); err != nil {
				return "", err
			}
			if err := d.Push(v.ctx, v.PostForm("component"), v.PostForm("kind") == "code"); err != nil {
				return "", err
			}
			return v.path(), v.scan()
		})
	}
}

func (v *visit) scan() error {
	return v.Releases.Store.Transaction(v.ctx, func(tx *store.Store) error { return v.Releases.Request(v.ctx, tx, v.project) })
}

// request reads the form of a release, from the query or the body.
func (v *visit) request() plan.Request {
	field := func(name string) string { return strings.TrimSpace(v.Request.FormValue(name)) }
	return plan.Request{Version: field("version"), From: field("from"), Reason: field("reason"), Force: v.Request.Form["force"]}
}

const maxOffered = 5

func (v *visit) next() (view, error) {
	changes, err := v.Releases.Changes(v.ctx, v.project, v.Query("line"))
	if err != nil {
		return view{}, err
	}
	verification, err := v.Releases.Store.Verification(v.ctx, v.project.Name)
	if err != nil {
		return view{}, err
	}
	history, err := v.Releases.Store.History(v.ctx, v.project.Name)
	page := nextPage{Plan: changes, Verification: verification, Forecasts: v.forecast(changes)}
	page.Components = slices.Clone(page.Components)
	// What would be published comes first.
	slices.SortStableFunc(page.Components, func(a, b plan.Component) int { return strings.Compare(string(a.Action), string(b.Action)) })
	for _, past := range history {
		_, finalExists := history.Find(past.Version.Final())
		switch {
		case (past.State.IsOpen() || past.State == plan.Failed) && len(page.Unfinished) < maxOffered:
			page.Unfinished = append(page.Unfinished, past)
		case past.State == plan.Published && !finalExists && len(page.Candidates) < maxOffered:
			page.Candidates = append(page.Candidates, past)
		}
	}
	return view{template: "next", Title: "Next release", Tab: "next", Body: page}, err
}

func (v *visit) preview() (view, error) {
	request := v.request()
	p, err := v.Releases.Preview(v.ctx, v.project, request)
	if err != nil {
		return view{}, err
	}
	return view{template: "preview", Title: "Preview of " + p.Version, Tab: "next", Body: previewPage{Plan: p, Request: request, Forecasts: v.forecast(p)}}, nil
}

const filesPerPage = 200

// component shows all of one change set, a page of files at a time.
func (v *visit) component(p plan.Plan, tab, link, back string) (view, error) {
	c := p.Component(v.Param("component"))
	if c == nil {
		return view{}, fault.NotFound.Errorf("there is no component %q here", v.Param("component"))
	}
	files := slices.Concat(filesThat(true, c.Files), filesThat(false, c.Files))
	page := componentPage{Component: *c, Link: link, Back: back, Pages: max(1, (len(files)+filesPerPage-1)/filesPerPage)}
	page.Page = min(max(v.number("page"), 1), page.Pages)
	page.Shown = files[(page.Page-1)*filesPerPage : min(page.Page*filesPerPage, len(files))]
	return view{template: "component", Title: "Changes to " + c.Name, Tab: tab, Body: page}, nil
}
