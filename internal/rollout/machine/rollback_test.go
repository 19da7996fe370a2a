package machine

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/waves"
)

func TestARepeatIsRolledBackToWhatRanBeforeTheRelease(t *testing.T) {
	for _, image := range []string{sidecar, app} {
		s := newStory(t, image)
		s.find("c").setPaused(true, false)
		s.start(oneAtATime, image)
		s.stops(waves.Completed, "{ns/c Someone else has paused it. true}")
		s.find("c").setPaused(false, false)
		s.Record = BeginAgain(s.preview(oneAtATime, release(image)), s.Record, 1)
		s.stops(waves.Completed)
		s.shows("A B C")

		s.crashing = true
		s.pass(1)
		s.Record = BeginAgain(s.preview(oneAtATime, release(image)), s.Record, 2)
		s.stops(waves.Completed, "{ns/a It cannot run: CrashLoopBackOff. false}")
		s.Record, _ = s.beginRollback(s.Record, s.Record)
		s.stops(waves.Completed)
		s.shows("a b c")
	}
}

func TestGoingBackNamesWhatKeepsTheRelease(t *testing.T) {
	s := newStory(t, app)
	s.add("ahead", app+":v2", 1)
	s.start(oneAtATime, app)
	s.stops(waves.Completed)
	s.add("late", app+":v2", 1)
	s.amend = func(in *Input) {
		nightly := waves.Workload{Kind: waves.CronJob, Namespace: namespace, Name: "nightly", Images: waves.Images{"c": app + ":v2"}}
		in.Cluster.LeftAlone = []waves.Workload{nightly}
	}
	s.Record, _ = s.beginRollback(s.Record, s.Record)
	s.stops(waves.Completed)
	const reason = "It has the undone release's app, which Holdfast did not give it."
	testkit.Equal(t, "left alone", s.Progress.LeftAlone, []waves.Shortfall{
		{Workload: "ns/late", Reason: reason}, {Workload: "CronJob ns/nightly", Reason: reason},
	})
}

func TestGoingBackNamesAReferenceThatStaysInTheConfigMap(t *testing.T) {
	s := newStory(t, sidecar)
	components := release(sidecar, app)
	components[1].ConfigKey = "app"
	s.Record = Begin(s.preview(oneAtATime, components))
	s.untilTheFirstMoves()
	s.obey(AbortNow)
	s.stops(waves.Aborted, "The ConfigMap ns/settings keeps the undone release's app")
}

func TestReleasingTheHoldsNeverBringsAReleaseBack(t *testing.T) {
	s := newStory(t, app)
	s.start(oneAtATime, app)
	s.stops(waves.Completed)
	s.Record, _ = s.beginRollback(s.Record, s.Record)
	_, err := Obey(s.Record, Command{Verb: FreeHolds})
	testkit.Fails(t, "release-holds", err, fault.Refused, "would return every workload to v2 at once")
}

func TestARollbackFinishesAnAbortThatWasGivenUp(t *testing.T) {
	s := newStory(t, sidecar)
	s.start(Pacing{Policy: oneAtATime.Policy, GateAfterFirstWave: true}, sidecar)
	s.stops(waves.Gated)
	s.obey(AbortNow)
	s.Record = Halt(s.Record, fault.Unavailable.Errorf("no answer"))
	s.obey(Abandon)
	testkit.Equal(t, "it can be rolled back", s.CanRollBack(), true)
	s.Record, _ = s.beginRollback(s.Record, s.Record)
	// Nor does the abort of that rollback return to the half-way state.
	s.obey(AbortNow)
	s.stops(waves.Aborted)
	s.shows("a b c")
}
