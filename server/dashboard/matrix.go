package dashboard

import (
	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/plan"
)

const releasesPerPicture = 10

type matrixPage struct {
	plan.Timeline
	Savings     plan.Savings
	Page, Pages int
}

func (d *dashboard) matrixRoutes() {
	d.page("~/matrix", access.Viewer, func(v *visit) (view, error) {
		history, err := d.Releases.Store.History(v.ctx, v.project.Name)
		page := matrixPage{Savings: history.Savings(), Pages: max(1, (len(history.Shipped())+releasesPerPicture-1)/releasesPerPicture)}
		page.Page = min(max(v.number("page"), 1), page.Pages)
		page.Timeline = history.Timeline((page.Page-1)*releasesPerPicture, releasesPerPicture)
		return view{template: "matrix", Title: "Matrix", Tab: "matrix", Body: page}, err
	})
}
