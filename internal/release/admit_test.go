package release

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func planWithNotice() plan.Plan {
	proxy := plan.Component{Name: "proxy"}
	proxy.Notices = []inputs.Notice{{Message: "The workflow has changed.", NeedsAcknowledgement: true}}
	return plan.Plan{ID: "abc", Components: []plan.Component{proxy}}
}

func TestAdmit(t *testing.T) {
	clean := plan.Plan{ID: "abc"}
	blocked := plan.Plan{ID: "abc", Gaps: []plan.Problem{{Message: "CI has not pushed it"}}}
	for name, c := range map[string]struct {
		by      access.Actor
		plan    plan.Plan
		order   Order
		refusal string
	}{
		"no id":              {ci, clean, Order{}, ""},
		"the same id":        {ci, clean, Order{PlanID: "abc"}, ""},
		"another id":         {manager, clean, Order{PlanID: "old"}, "the plan old no longer holds"},
		"a gap":              {manager, blocked, Order{Acknowledge: true}, "CI has not pushed it"},
		"a notice":           {manager, planWithNotice(), Order{}, "A manager must acknowledge this"},
		"acknowledged by CI": {ci, planWithNotice(), Order{Acknowledge: true}, "A manager must acknowledge this"},
		"acknowledged":       {manager, planWithNotice(), Order{Acknowledge: true}, ""},
	} {
		refused(t, name, admit(c.by, c.plan, c.order), c.refusal)
	}
}

func TestOneReleaseAtATimeOnALine(t *testing.T) {
	for _, c := range []struct{ other, version, refusal string }{
		{"v1.1.0 running", "v1.2.0", "v1.1.0 is still being released"},
		{"v1.1.0 proposed", "v1.2.0", "v1.1.0 is still being released"},
		{"v1.1.0 running", "v1.0.1", ""},
		{"v1.0.1 running", "v1.0.2", "v1.0.1 is still being released"},
		{"v1.1.0 failed", "v1.2.0", ""},
		{"v1.1.0 published", "v1.2.0", ""},
	} {
		refused(t, c.version+" beside "+c.other, checkLine(historyOf(t, c.other), product(t), parse(t, c.version)), c.refusal)
	}
}

func TestAnOrderIsDescribedForTheAuditLog(t *testing.T) {
	forced := Order{Request: plan.Request{From: "v1.0.0-rc1", Force: []string{"mesh", "proxy"}, Reason: "a CVE"}}
	testkit.Equal(t, "plain", describeOrder(plan.Plan{ID: "abc"}, Order{}), "plan abc")
	testkit.Equal(t, "with everything", describeOrder(planWithNotice(), forced),
		"plan abc; from v1.0.0-rc1; forced mesh, proxy: a CVE; acknowledged proxy: The workflow has changed.")
}
