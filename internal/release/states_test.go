package release

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

// releaseIn takes a release to a state, by the commands that lead there. It needs one approval, and one report.
func releaseIn(t *testing.T, state plan.State) *simulation {
	t.Helper()
	c, err := config.Parse("/etc/holdfast.yaml", []byte(`projects:
  - name: p
    approvals: 1
    components:
      - {name: lead, repo: lead, image: org/lead, lead: true, publish: {via: promote, from: "org/ci:{{.Commit}}"}}
      - {name: mesh, repo: mesh, image: org/mesh, publish: {via: report}}
`))
	testkit.NoError(t, err)
	s := &simulation{world: newWorld(1), ctx: t.Context(), config: c}
	testkit.NoError(t, s.start("p", "v1.0.0"))
	approve, report := s.command(access.ApproveRelease), s.command(access.ReportBuild)
	fail := func(e *engine, r *store.Release) error {
		return (&run{Release: r, engine: e}).fail(t.Context(), errors.New("the build is late"))
	}
	for _, do := range map[plan.State][]command{
		plan.Running:   {approve},
		plan.Failed:    {approve, fail},
		plan.Cancelled: {approve, s.command(access.CancelRelease)},
		plan.Published: {approve, report, s.advance},
		plan.Withdrawn: {approve, report, s.advance, s.command(access.WithdrawRelease)},
	}[state] {
		testkit.NoError(t, s.on(1, do))
	}
	testkit.Equal(t, "the state to start from", s.ledger.records[0].State, state)
	return s
}

func TestEveryCommandInEveryState(t *testing.T) {
	// A cell is the state that the command leads to; "same" if it succeeds without an event, and "no" if it is refused.
	// The commands are approve, retry, replan, report, cancel and withdraw.
	for state, row := range map[plan.State]string{
		plan.Proposed:  "running same    no       no      cancelled no",
		plan.Running:   "same    same    no       running cancelled no",
		plan.Failed:    "same    running proposed failed  cancelled no",
		plan.Cancelled: "no      no      no       no      same      no",
		plan.Published: "same    same    no       same    no        withdrawn",
		plan.Withdrawn: "no      no      no       no      no        same",
	} {
		for i, action := range simCommands {
			s := releaseIn(t, state)
			name := fmt.Sprintf("%s when %s", action, state)
			events := len(s.ledger.events)
			isOffered := slices.Contains(possibleActions(s.ledger.records[0], approver), action)
			err := s.on(1, s.command(action))
			after := s.ledger.records[0].State
			hasEvent := len(s.ledger.events) > events

			got := string(after)
			switch {
			case hasEvent || after != state:
				testkit.NoError(t, err)
			case fault.KindOf(err) == fault.Refused:
				got = "no"
			default:
				testkit.NoError(t, err)
				got = "same"
			}
			testkit.Equal(t, name, got, strings.Fields(row)[i])
			// People are offered just what does something. A report is for CI.
			testkit.Equal(t, name+" is offered", isOffered, hasEvent && action != access.ReportBuild)
		}
	}
}
