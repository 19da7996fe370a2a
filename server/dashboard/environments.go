package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/rollout"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
	"github.com/holdfast-release/holdfast/internal/waves"
)

type environmentsPage struct {
	Environments []rollout.Environment
	// Version is the release to offer.
	Version string
}

type environmentPage struct {
	rollout.Environment
	Releases plan.History
	Rollouts listPage[rollout.View]
}

type impactPage struct {
	rollout.Impact
	Rollback bool
	// Checks has all findings; Overridable the rules of the errors, unless one of them is Firm.
	Checks      compat.Findings
	Overridable []string
	Firm        bool
	Charts      []chart
}

type rolloutPage struct {
	rollout.View
	IsNewest bool
	// Later are the waves that have not begun.
	Later []waves.Wave
}

func (d *dashboard) environmentRoutes() {
	d.page("~/environments", access.Viewer, func(v *visit) (view, error) {
		environments, err := d.Rollouts.Environments(v.ctx, v.project)
		releases, historyErr := v.standingReleases()
		page := environmentsPage{Environments: environments, Version: v.Query("version")}
		if page.Version == "" && len(releases) > 0 {
			page.Version = releases[0].Version.String()
		}
		return view{template: "environments", Title: "Environments", Tab: "environments", Body: page}, cmp.Or(err, historyErr)
	})
	d.page("~/environments/:environment", access.Viewer, (*visit).environment)
	d.page("~/environments/:environment/impact", access.Viewer, (*visit).impact)
	d.page("~/rollouts/:id", access.Viewer, (*visit).rollout)
	d.form("~/environments/:environment/look", access.CI, func(v *visit) (string, error) {
		env, err := d.Rollouts.Observe(v.ctx, v.project, v.Param("environment"))
		return v.path("environments", env.Name), err
	})
	d.form("~/environments/:environment/rollouts", access.Manager, func(v *visit) (string, error) {
		override := rollout.Override{Rules: v.PostFormArray("override"), Reason: v.PostForm("reason")}
		if v.PostForm("rollback") != "" {
			return v.toRollout(d.Rollouts.Rollback(v.ctx, v.actor, v.project, v.Param("environment"), override))
		}
		started, _, err := d.Rollouts.Start(v.ctx, v.actor, v.project, v.Param("environment"), rollout.Order{Version: v.PostForm("version"), Override: override})
		return v.toRollout(started, err)
	})
	for name, control := range map[string]func(*rollout.Service, context.Context, access.Actor, *config.Project, string) (rollout.View, error){
		"pause": (*rollout.Service).Pause, "resume": (*rollout.Service).Resume, "abort": (*rollout.Service).Abort,
	} {
		d.form("~/environments/:environment/"+name, access.Manager, func(v *visit) (string, error) {
			return v.toRollout(control(d.Rollouts, v.ctx, v.actor, v.project, v.Param("environment")))
		})
	}
}

func (v *visit) toRollout(r rollout.View, err error) (string, error) {
	return v.path("rollouts", strconv.FormatInt(r.ID, 10)), err
}

func (v *visit) standingReleases() (plan.History, error) {
	history, err := v.Releases.Store.History(v.ctx, v.project.Name)
	return history.Below(version.Version{}), err
}

func (v *visit) environment() (_ view, err error) {
	var page environmentPage
	if page.Environment, err = v.Rollouts.Environment(v.ctx, v.project, v.Param("environment")); err != nil {
		return view{}, err
	}
	if page.Releases, err = v.standingReleases(); err != nil {
		return view{}, err
	}
	page.Rollouts, err = paged(v, func(p store.Page) ([]rollout.View, int64, error) {
		return v.Rollouts.List(v.ctx, v.project, page.Name, p)
	})
	return view{template: "environment", Title: page.Name, Tab: "environments", Body: page}, err
}

func (v *visit) impact() (_ view, err error) {
	request := rollout.ImpactRequest{Version: v.Query("version"), Rollback: v.Query("rollback") != ""}
	page := impactPage{Rollback: request.Rollback}
	if page.Impact, page.Checks, err = v.Rollouts.Examine(v.ctx, v.project, v.Param("environment"), request); err != nil {
		return view{}, err
	}
	for _, finding := range page.Checks {
		if page.Firm = page.Firm || finding.Blocks() && finding.Firm; finding.Blocks() && !slices.Contains(page.Overridable, finding.Rule) {
			page.Overridable = append(page.Overridable, finding.Rule)
		}
	}
	page.Charts = charts(page.Impact.Impact)
	title := fmt.Sprintf("%s in %s", page.Version, page.Environment)
	if request.Rollback {
		title = "Rolling back " + page.Environment
	}
	return view{template: "impact", Title: title, Tab: "environments", Body: page}, nil
}

func (v *visit) rollout() (view, error) {
	id, _ := strconv.ParseInt(v.Param("id"), 10, 64) // 0 names no rollout.
	r, err := v.Rollouts.Get(v.ctx, v.project, id)
	if err != nil {
		return view{}, err
	}
	page := rolloutPage{View: r}
	if env, err := v.Rollouts.Environment(v.ctx, v.project, r.Environment); err == nil {
		page.IsNewest = env.Rollout.ID == r.ID
	}
	if !r.State.HasEnded() {
		page.Later = slices.DeleteFunc(slices.Clone(r.Planned), func(wave waves.Wave) bool {
			return slices.ContainsFunc(r.Waves, func(run waves.Run) bool { return slices.Equal(run.Workloads, wave.Workloads) })
		})
	}
	return view{template: "rollout", Title: fmt.Sprintf("Rollout %d", r.ID), Tab: "environments", Body: page}, nil
}
