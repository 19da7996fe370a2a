package dashboard

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/release"
	"github.com/holdfast-release/holdfast/internal/store"
)

type releasePage struct {
	release.View
	Diff      string
	CanReplan bool
	Others    plan.History

	Formats                       []string
	Format, Rendered, RenderError string
}

func (d *dashboard) releaseRoutes() {
	d.page("~/releases", access.Viewer, func(v *visit) (view, error) {
		page, err := paged(v, func(p store.Page) ([]release.View, int64, error) { return d.Releases.List(v.ctx, v.project, p) })
		return view{template: "releases", Title: "Releases", Tab: "releases", Body: page}, err
	})
	d.page("~/releases/:version", access.Viewer, (*visit).release)
	d.page("~/releases/:version/download", access.Viewer, (*visit).download)
	d.page("~/releases/:version/changes/:component", access.Viewer, func(v *visit) (view, error) {
		r, err := d.Releases.Get(v.ctx, v.project, v.Param("version"))
		if err != nil {
			return view{}, err
		}
		return v.component(r.Plan, "releases", v.path("releases", r.Version, "changes", v.Param("component"))+"?", v.path("releases", r.Version))
	})
	d.page("~/releases/:version/replan", access.Manager, func(v *visit) (view, error) {
		r, err := d.Releases.Replan(v.ctx, v.actor, v.project, v.Param("version"), "", true)
		return view{template: "replan", Title: "Plan " + r.Version + " again", Tab: "releases", Body: r}, err
	})
	d.page("~/compare", access.Viewer, func(v *visit) (view, error) {
		comparison, err := d.Releases.Compare(v.ctx, v.project, v.Query("from"), v.Query("to"))
		return view{template: "compare", Title: comparison.From + " to " + comparison.To, Tab: "releases", Body: comparison}, err
	})
	for name, act := range map[string]func(v *visit, p *config.Project, version string) (release.View, error){
		"retry": func(v *visit, p *config.Project, version string) (release.View, error) {
			return d.Releases.Retry(v.ctx, v.actor, p, version)
		},
		"cancel": func(v *visit, p *config.Project, version string) (release.View, error) {
			return d.Releases.Cancel(v.ctx, v.actor, p, version)
		},
		"approve": func(v *visit, p *config.Project, version string) (release.View, error) {
			return d.Releases.Approve(v.ctx, v.actor, p, version, v.PostForm("plan"))
		},
		"withdraw": func(v *visit, p *config.Project, version string) (release.View, error) {
			return d.Releases.Withdraw(v.ctx, v.actor, p, version, v.PostForm("reason"))
		},
		"replan": func(v *visit, p *config.Project, version string) (release.View, error) {
			return d.Releases.Replan(v.ctx, v.actor, p, version, v.PostForm("plan"), false)
		},
	} {
		d.form("~/releases/:version/"+name, access.Manager, func(v *visit) (string, error) {
			r, err := act(v, v.project, v.Param("version"))
			return v.path("releases", r.Version), err
		})
	}
}

func (v *visit) release() (view, error) {
	r, err := v.Releases.Get(v.ctx, v.project, v.Param("version"))
	if err != nil {
		return view{}, err
	}
	page := releasePage{View: r}
	if step := r.Step(plan.WriteBackStep, ""); step != nil {
		if page.Diff, page.CanReplan = step.Diff, step.Status == plan.Stopped && r.Lead() != nil; step.Status == plan.Pending {
			page.Diff = r.WriteBack.Diff
		}
	}
	if r.PublishedAt != nil {
		history, err := v.Releases.Store.History(v.ctx, v.project.Name)
		if err != nil {
			return view{}, err
		}
		page.Others = slices.DeleteFunc(history.Shipped(), func(p plan.Past) bool { return p.Version.String() == r.Version })
		page.Formats = slices.DeleteFunc(slices.Clone(matrix.Formats), func(format string) bool { return format == "text" })
		page.Format = cmp.Or(v.Query("format"), "json")
		if v.Query("format") == "" && slices.ContainsFunc(r.Components, func(c plan.Component) bool { return c.ConfigKey != "" }) {
			page.Format = "modelmesh"
		}
		if text, err := v.rendered(r.Version, page.Format); err != nil {
			page.RenderError = err.Error()
		} else {
			page.Rendered = string(text)
		}
	}
	return view{template: "release", Title: r.Version, Tab: "releases", Body: page}, nil
}

func (v *visit) rendered(version, format string) ([]byte, error) {
	m, err := v.Releases.Matrix(v.ctx, v.project, version)
	if err != nil {
		return nil, err
	}
	return matrix.Render(m, format, matrix.PinAuto)
}

func (v *visit) download() (view, error) {
	version, format := v.Param("version"), v.Query("format")
	text, err := v.rendered(version, format)
	if err != nil {
		return view{}, err
	}
	// The version and the format have both been checked by now.
	ending := cmp.Or(map[string]string{"json": "json", "yaml": "yaml", "env": "env", "markdown": "md", "text": "txt"}[format], format+".yaml")
	v.Header("Content-Disposition", fmt.Sprintf(`attachment; filename="%s-%s.%s"`, v.project.Name, version, ending))
	v.Data(http.StatusOK, matrix.MediaType(format), text)
	return view{}, nil
}
