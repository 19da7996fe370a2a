package dashboard

import (
	"cmp"
	"slices"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
)

const releasesPerPicture = 10

type matrixPage struct {
	plan.Timeline
	Verification store.Verification
	Savings      plan.Savings
	Page, Pages  int
}

const versionsPerGrid = 6

type compatibilityPage struct {
	Component string
	Grids     []compat.Grid
}

func (d *dashboard) matrixRoutes() {
	d.page("~/compatibility", access.Viewer, func(v *visit) (_ view, err error) {
		page := compatibilityPage{Component: cmp.Or(v.Query("component"), cmp.Or(v.project.Lead(), v.project.Components[0]).Name)}
		page.Grids, err = d.Rollouts.Grids(v.ctx, v.project, []string{page.Component}, versionsPerGrid)
		page.Grids = slices.DeleteFunc(page.Grids, func(grid compat.Grid) bool { return len(grid.Cells) == 0 || len(grid.Cells[0]) == 0 })
		return view{template: "compatibility", Title: "Compatibility", Tab: "matrix", Body: page}, err
	})
	d.page("~/matrix", access.Viewer, func(v *visit) (view, error) {
		history, historyErr := d.Releases.Store.History(v.ctx, v.project.Name)
		verification, err := d.Releases.Store.Verification(v.ctx, v.project.Name)
		page := matrixPage{Verification: verification, Savings: history.Savings(), Pages: max(1, (len(history.Shipped())+releasesPerPicture-1)/releasesPerPicture)}
		page.Page = min(max(v.number("page"), 1), page.Pages)
		page.Timeline = history.Timeline((page.Page-1)*releasesPerPicture, releasesPerPicture)
		return view{template: "matrix", Title: "Matrix", Tab: "matrix", Body: page}, cmp.Or(historyErr, err)
	})
	d.form("~/verify", access.CI, func(v *visit) (string, error) {
		_, err := d.Releases.Verify(v.ctx, v.project)
		return v.path("matrix"), err
	})
}
