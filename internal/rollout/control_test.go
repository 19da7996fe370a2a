package rollout

import (
	"fmt"
	"slices"
	"testing"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/paging"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/testkit/storekit"
	"github.com/holdfast-release/holdfast/internal/waves"
)

func TestCommands(t *testing.T) {
	// "" is a refusal.
	for from, want := range map[waves.State][3]waves.State{
		waves.Running:  {waves.Paused, waves.Running, waves.Aborting},
		waves.Paused:   {waves.Paused, waves.Running, waves.Aborting},
		waves.Gated:    {waves.Gated, waves.Running, waves.Aborting},
		waves.Halted:   {waves.Halted, waves.Running, waves.Aborting},
		waves.Aborting: {"", "", waves.Aborting},
	} {
		var got [3]waves.State
		for i, apply := range []func(*store.Rollout) error{pause, resume, abort} {
			if r := (&store.Rollout{State: from}); apply(r) == nil {
				got[i] = r.State
			}
		}
		testkit.Equal(t, "pause, resume and abort from "+string(from), got, want)
	}
}

func TestOnlyResumingAtTheGatePassesIt(t *testing.T) {
	for _, from := range []waves.State{waves.Paused, waves.Gated, waves.Halted} {
		r := &store.Rollout{State: from, Progress: waves.Progress{Phase: waves.Resuming}}
		testkit.NoError(t, resume(r))
		testkit.Equal(t, string(from), r.Notes.GatePassed, from == waves.Gated)
		testkit.Equal(t, string(from)+" starts over", r.Progress.Phase == waves.Holding, from == waves.Halted)
	}
}

func TestWhatARolloutOffers(t *testing.T) {
	for _, c := range []struct {
		state waves.State
		back  bool
		role  access.Role
		want  access.Actions
	}{
		{waves.Running, false, access.Viewer, access.Actions{}},
		{waves.Running, false, access.CI, access.Actions{access.PauseRollout}},
		{waves.Running, false, access.Manager, access.Actions{access.PauseRollout, access.AbortRollout, access.RollBack}},
		{waves.Halted, false, access.CI, access.Actions{}},
		{waves.Halted, true, access.Manager, access.Actions{access.ResumeRollout, access.AbortRollout}},
		{waves.Aborting, false, access.Manager, access.Actions{}},
		{waves.Aborted, false, access.Manager, access.Actions{}},
		{waves.Completed, false, access.Manager, access.Actions{access.RollBack}},
		{waves.Completed, true, access.Manager, access.Actions{}},
	} {
		r := &store.Rollout{State: c.state, Goal: waves.Goal{Back: c.back}}
		testkit.Equal(t, fmt.Sprint(c.state, c.back, c.role), viewOfNewest(r, access.Actor{Role: c.role}).Actions, c.want)
	}
}

func TestOnlyAnEnvironmentsNewestRolloutOffersAnything(t *testing.T) {
	s := &Service{Store: storekit.Open(t)}
	project := &config.Project{Name: "shop", Environments: []*config.Environment{{Name: "staging"}, {Name: "prod"}}}
	for _, environment := range []string{"prod", "staging", "prod", "removed"} {
		r := &store.Rollout{Project: "shop", Environment: environment, State: waves.Completed, EndedAt: new(store.Now())}
		testkit.NoError(t, s.Store.CreateRollout(t.Context(), r))
	}
	views, _, err := s.List(t.Context(), access.System, project, "", paging.Page{Limit: 10})
	testkit.NoError(t, err)
	var offers []string
	for _, view := range views {
		offers = append(offers, fmt.Sprint(view.Environment, view.Actions))
	}
	testkit.Equal(t, "newest first", offers, []string{"removed[]", "prod[rollout.rollback]", "staging[rollout.rollback]", "prod[]"})
}

func TestWhoMayStartAfterTheChecks(t *testing.T) {
	warning := compat.Finding{Rule: "gate", Severity: compat.Warning}
	failure := compat.Finding{Rule: "required-test", Severity: compat.Error}
	for _, c := range []struct {
		action  access.Action
		finding compat.Finding
		lowest  access.Role
	}{
		{access.StartRollout, warning, access.CI},
		{access.StartRollout, failure, access.Manager},
		{access.RollBack, warning, access.Manager},
	} {
		for rank, role := range access.Roles {
			e := Examination{Checks: compat.Findings{c.finding, c.finding}}
			e.judgeFor(access.Actor{Role: role}, c.action, "shop")
			testkit.Equal(t, fmt.Sprint(c, role), e.MayStart, rank >= slices.Index(access.Roles, c.lowest))
			testkit.Equal(t, "one rule to override", len(e.Overridable) == 1, c.finding.Blocks())
		}
	}
}
