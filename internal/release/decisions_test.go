package release

import (
	"fmt"
	"testing"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestApprovals(t *testing.T) {
	r := &store.Release{Version: "v1.0.0", Plan: plan.Plan{ID: "abc"}}
	propose(r, access.Actor{Name: "ada"}, &config.Project{Approvals: 2})
	for _, c := range []struct {
		by, planID, refusal string
		counts              bool
		state               plan.State
	}{
		{"ada", "", "another manager must approve it", false, plan.Proposed},
		{"bo", "old", "is now abc, not old", false, plan.Proposed},
		{"bo", "abc", "", true, plan.Proposed},
		{"bo", "abc", "", false, plan.Proposed},
		{"cy", "", "", true, plan.Running},
		{"cy", "", "", false, plan.Running},
		{"di", "", "does not wait for approval", false, plan.Running},
	} {
		by := access.Actor{Name: c.by, Role: access.Manager}
		offered := viewOf(r, by).Actions.Has(access.ApproveRelease)
		made, err := approve(r, by, c.planID)
		refused(t, c.by, err, c.refusal)
		testkit.Equal(t, c.by+" counts", made.kind == event.ReleaseApproved, c.counts)
		testkit.Equal(t, c.by+" was offered it", offered, c.counts || c.planID == "old")
		testkit.Equal(t, "after "+c.by, r.State, c.state)
	}
}

func TestWhatAReleaseOffers(t *testing.T) {
	for _, c := range []struct {
		state      plan.State
		leadTagged bool
		by         access.Actor
		want       access.Actions
	}{
		{plan.Running, false, ci, access.Actions{}},
		{plan.Running, false, manager, access.Actions{access.CancelRelease}},
		{plan.Failed, false, ci, access.Actions{access.RetryRelease}},
		{plan.Failed, false, manager, access.Actions{access.RetryRelease, access.ReplanRelease, access.CancelRelease}},
		{plan.Failed, true, manager, access.Actions{access.RetryRelease, access.CancelRelease}},
		{plan.Published, true, manager, access.Actions{access.WithdrawRelease}},
		{plan.Withdrawn, true, manager, access.Actions{}},
		{plan.Cancelled, false, manager, access.Actions{}},
	} {
		r := &store.Release{State: c.state, Plan: plan.Plan{Components: []plan.Component{{Name: "controller", Lead: true}}}}
		r.Progress.Steps = []plan.Step{{Kind: plan.ImageStep, Component: "controller", MayHaveTagged: c.leadTagged}}
		testkit.Equal(t, fmt.Sprint(c.state, c.leadTagged, c.by), viewOf(r, c.by).Actions, c.want)
	}
}

func TestReports(t *testing.T) {
	good := Report{Commit: "c1", Digest: "sha256:a"}
	taken := &plan.Candidate{Digest: "sha256:a"}
	for name, c := range map[string]struct {
		state   plan.State
		step    plan.Step
		report  Report
		kind    event.Kind
		refusal string
	}{
		"a digest":           {plan.Running, plan.Step{}, good, event.BuildReported, ""},
		"after a failure":    {plan.Failed, plan.Step{}, good, event.BuildReported, ""},
		"a failure":          {plan.Running, plan.Step{}, Report{Commit: "c1", Failed: true}, event.ReleaseFailed, ""},
		"a repeat":           {plan.Published, plan.Step{Candidate: taken, Status: plan.Done}, good, "", ""},
		"another commit":     {plan.Running, plan.Step{}, Report{Commit: "c2"}, "", "the plan is for c1"},
		"before approval":    {plan.Proposed, plan.Step{}, good, "", "is proposed"},
		"a second digest":    {plan.Running, plan.Step{Candidate: taken}, Report{Commit: "c1", Digest: "sha256:b"}, event.BuildReported, ""},
		"one that is tagged": {plan.Running, plan.Step{Candidate: taken, MayHaveTagged: true}, Report{Commit: "c1"}, "", "already sha256:a"},
	} {
		c.step.Kind = plan.ImageStep
		c.step.Component = "mesh"
		r := &store.Release{State: c.state, Progress: plan.Progress{Steps: []plan.Step{c.step}}}
		r.Plan.Components = []plan.Component{{Name: "mesh", Via: plan.ViaReport, Commit: "c1"}}
		made, err := takeReport(r, "mesh", c.report)
		refused(t, name, err, c.refusal)
		testkit.Equal(t, name, made.kind, c.kind)
	}
}

func TestTheLeadIsBuiltOnlyAfterItsWriteBack(t *testing.T) {
	for status, want := range map[plan.Status][]Build{
		plan.Waiting: nil,
		plan.Done:    {{Component: "controller", Commit: "pinned"}},
	} {
		r := &store.Release{Progress: plan.Progress{Steps: []plan.Step{
			{Kind: plan.WriteBackStep, Status: status, Commit: "pinned"},
			{Kind: plan.ImageStep, Component: "controller"},
		}}}
		r.Plan.Components = []plan.Component{{Name: "controller", Via: plan.ViaReport, Commit: "planned", Lead: true}}
		testkit.Equal(t, string(status), awaitedBuilds(r), want)
	}
}

func TestWhatAnOrderMayRepeat(t *testing.T) {
	frozen := plan.Request{Refs: map[string]string{"mesh": "fix"}, Force: []string{"mesh", "proxy"}}
	const other = "with another plan (abc)"
	for name, c := range map[string]struct {
		state   plan.State
		order   Order
		refusal string
	}{
		"the version alone": {plan.Running, Order{}, ""},
		"all of it":         {plan.Published, Order{Request: frozen, PlanID: "abc"}, ""},
		"a part of it":      {plan.Failed, Order{Request: plan.Request{Force: []string{"proxy"}}}, ""},
		"another plan":      {plan.Running, Order{PlanID: "def"}, other},
		"another ref":       {plan.Running, Order{Request: plan.Request{Refs: map[string]string{"mesh": "main"}}}, other},
		"more forced":       {plan.Running, Order{Request: plan.Request{Force: []string{"agent"}}}, other},
		"another source":    {plan.Running, Order{Request: plan.Request{From: "v1.0.0-rc1"}}, other},
		"a cancelled one":   {plan.Cancelled, Order{}, "cannot be used again"},
		"a withdrawn one":   {plan.Withdrawn, Order{}, "was withdrawn (a bad image); release v1.0.1 instead"},
	} {
		r := &store.Release{State: c.state, Request: frozen, Plan: plan.Plan{ID: "abc"}}
		r.Progress.Withdrawal = &plan.Decision{Reason: "a bad image"}
		refused(t, name, checkRepeat(r, c.order, parse(t, "v1.0.1")), c.refusal)
	}
}

func TestAFailedReleaseThatWasOvertakenCannotGoOn(t *testing.T) {
	const overtaken = "the plan no longer holds"
	for _, c := range []struct{ below, baseline, from, refusal string }{
		{"v1.1.0 published", "v1.1.0", "", ""},
		{"v1.2.0 published", "v1.1.0", "", overtaken},
		{"v1.2.0 published", "", "", overtaken},
		{"v1.2.0 published", "v1.1.0", "v1.1.0", ""},
		{"v1.2.0 published imported", "v1.1.0", "", ""},
		{"v1.2.0 withdrawn", "v1.1.0", "", ""},
		{"v1.0.1 published", "v1.0.0", "", ""}, // It is on the line 1.0.
	} {
		r := &store.Release{Version: "v1.3.0", Plan: plan.Plan{Baseline: c.baseline}, Request: plan.Request{From: c.from}}
		refused(t, fmt.Sprint(c), checkNotOvertaken(historyOf(t, c.below), product(t), r, parse(t, r.Version)), c.refusal)
	}
}

func TestWhereNotesStartAndWhichReleaseIsLatest(t *testing.T) {
	history := historyOf(t, "v1.0.0 published", "v1.1.0-rc1 published", "v2.0.0 published", "v3.0.0 withdrawn")
	for name, want := range map[string]struct {
		since  string
		latest bool
	}{
		"v0.9.0":     {"", false},
		"v1.1.0-rc2": {"v1.1.0-rc1", false},
		"v1.1.0":     {"v1.0.0", false},
		"v2.1.0-rc1": {"v2.0.0", false},
		"v2.1.0":     {"v2.0.0", true},
	} {
		testkit.Equal(t, "the notes of "+name, previousForNotes(history, parse(t, name)).Version.String(), want.since)
		testkit.Equal(t, name+" is the latest", isLatest(history, parse(t, name)), want.latest)
	}
}
