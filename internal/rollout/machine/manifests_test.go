package machine

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/manifests"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// newWaitingStory is a rollout that has begun to wait for a CRD, which the cluster lacks until install is called.
func newWaitingStory(t *testing.T) (s *story, install func()) {
	s = newStory(t, sidecar)
	s.add("plain", app+":v1", 1)
	s.start(oneAtATime, sidecar)
	s.lackManifests()
	s.until(func() bool { return s.Notes.WaitingFor.Code == WaitForManifests })
	return s, func() { s.amend = func(*Input) {} }
}

func (s *story) lackManifests() {
	var err error
	s.Record, err = AwaitManifests(s.Record, &manifests.Expectation{Version: "v2"}, s.look().Cluster)
	testkit.NoError(s.t, err)
	s.amend = func(in *Input) { in.Lacks = manifests.Lacks{{Object: "CRD x", Reason: "absent"}} }
}

// writesNothing checks the next step.
func (s *story) writesNothing() {
	s.t.Helper()
	in := s.look()
	s.amend(&in)
	testkit.Equal(s.t, "the writes", len(Step(s.Record, in).Actions), 0)
}

func TestItWaitsForManifestsAndGoesOn(t *testing.T) {
	s, install := newWaitingStory(t)
	s.writesNothing()
	const detail = "Waiting until the cluster has the install manifests CRD x (absent)."
	testkit.Equal(t, "the detail", s.Progress.Detail, detail)
	s.stops(waves.Halted, "timed out", "waiting for the install manifests")
	testkit.Equal(t, "the finding", s.Progress.Findings[0].Objects, []string{"CRD x (absent)"})
	s.writesNothing()
	s.obey(Resume)
	s.writesNothing()
	s.stops(waves.Halted, "timed out")
	s.shows("a b c plain")

	install()
	s.writesNothing()
	s.obey(Resume)
	s.stops(waves.Completed, "now has the install manifests")
	s.shows("A B C plain")
	testkit.Equal(t, "in order", s.Progress.Findings.OK(), true)
}

func TestAPausedWaitDoesNotGoOn(t *testing.T) {
	s, install := newWaitingStory(t)
	s.obey(Pause)
	install()
	s.writesNothing()
}

func TestAWithdrawalEndsTheWait(t *testing.T) {
	s, _ := newWaitingStory(t)
	s.amend = func(in *Input) { in.Withdrawn = true }
	s.stops(waves.Halted, "withdrawn")
	testkit.Equal(t, "the cause", s.Notes.Cause, CauseWithdrawn)

	var err error
	s.Record, _, err = SetAside(s.Record, Override{Findings: []string{"manifests"}})
	testkit.NoError(t, err)
	s.obey(Resume)
	s.stops(waves.Halted, "withdrawn")
	s.shows("a b c plain")
}

func TestTheWayBackFromAWaitWritesNothing(t *testing.T) {
	s, _ := newWaitingStory(t)
	testkit.Equal(t, "a rollback writes the ConfigMap", s.Origin().WritesConfig, false)
	s.obey(AbortNow)
	decision := Step(s.Record, s.look())
	testkit.Equal(t, "the abort", []any{decision.Record.State(), len(decision.Actions)}, []any{waves.Aborted, 0})
}

func TestASyncIsHeldBeforeItsManifestsAreAwaited(t *testing.T) {
	s := newStory(t, sidecar)
	s.start(oneAtATime, sidecar)
	s.Goal.External = true
	s.lackManifests()
	s.until(func() bool { return s.Progress.Phase == waves.Applying })
	s.shows("a* b* c*")
	testkit.Equal(t, "still to wait", s.AwaitsManifests(), true)
}

func TestASyncWithoutNewImagesStillWaitsForManifests(t *testing.T) {
	s := newStory(t, sidecar)
	s.start(oneAtATime)
	s.Goal.External = true
	s.lackManifests()
	s.stops(waves.Halted, "timed out", "waiting for the install manifests")
	testkit.Equal(t, "the finding", s.Progress.Findings[0].Objects, []string{"CRD x (absent)"})
	s.amend = func(*Input) {}
	s.obey(Resume)
	s.stops(waves.Completed, "now has the install manifests")
}

func TestOverridingTheWait(t *testing.T) {
	s, _ := newWaitingStory(t)
	_, _, err := SetAside(s.Record, Override{Findings: []string{"manifests:0000"}})
	testkit.Fails(t, "a stale id", err, fault.Refused, "has changed")
	_, ended, err := SetAside(s.Record, Override{})
	testkit.NoError(t, err)
	testkit.Equal(t, "ended by nothing", ended, false)

	override := Override{Findings: []string{s.Progress.Findings[0].ID}, By: "ann", Reason: "Not needed here"}
	overridden, ended, err := SetAside(s.Record, override)
	testkit.NoError(t, err)
	testkit.Equal(t, "ended, in a copy", []bool{ended, s.Progress.Findings[0].Overridden}, []bool{true, false})
	s.Record = overridden
	s.stops(waves.Completed, "ann has overridden")
	s.shows("A B C plain")
	testkit.Equal(t, "the reason", s.Progress.Reason, "Not needed here")
}
