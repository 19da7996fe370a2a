package machine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/waves"
)

func TestEveryStateAgainstEveryCommand(t *testing.T) {
	const refused = "-"
	verbs := []Verb{Pause, Resume, AbortNow, FreeHolds, Abandon}
	// The last column is what becomes of it when a rollback begins.
	for _, row := range [][8]string{
		{"forward running", "running", "forward paused", "forward running", "abort running", "abort running", refused, "rolled-back"},
		{"forward paused", "paused", "forward paused", "forward running", "abort running", "abort running", refused, "rolled-back"},
		{"forward gated", "gated", "forward gated", "forward running", "abort running", "abort running", refused, "rolled-back"},
		{"forward halted", "halted", "forward halted", "forward running", "abort running", "abort running", refused, "rolled-back"},
		{"forward ended", "completed", refused, refused, refused, refused, refused, "completed"},
		{"back running", "running", "back paused", "back running", "abort running", "abort running", refused, ""},
		{"back paused", "paused", "back paused", "back running", "abort running", "abort running", refused, ""},
		{"back halted", "halted", "back halted", "back running", "abort running", "abort running", refused, ""},
		{"back ended", "completed", refused, refused, refused, refused, refused, "completed"},
		{"abort running", "aborting", refused, refused, "abort running", "abort running", refused, "rolled-back"},
		{"abort halted", "halted", refused, "abort running", "abort running", "abort running", "abort ended", "rolled-back"},
		{"abort ended", "aborted", refused, refused, refused, refused, refused, "aborted"},
	} {
		direction, condition, _ := strings.Cut(row[0], " ")
		r := Record{Direction: Direction(direction), Condition: Condition(condition)}
		testkit.Equal(t, row[0], string(r.State()), row[1])
		for i, verb := range verbs {
			after, err := Obey(r, Command{Verb: verb})
			got := fmt.Sprint(after.Direction, " ", after.Condition)
			if err != nil {
				testkit.Equal(t, "the kind of a refusal", fault.KindOf(err), fault.Refused)
				testkit.Equal(t, "the record after a refusal", got, row[0])
				got = refused
			}
			testkit.Equal(t, fmt.Sprint(verb, " when ", row[0]), got, row[2+i])
		}
		// An open rollback is not replaced: asking again returns it.
		if want := row[7]; want != "" {
			rollback, replaced := BeginRollback(Preview{Goal: r.GoalBack()}, r, r)
			testkit.Equal(t, "a rollback when "+row[0], fmt.Sprint(rollback.Direction, " ", replaced.State()), "back "+want)
		}
	}
}

func TestOnlyResumingAtTheGatePassesIt(t *testing.T) {
	for _, from := range []Condition{Paused, Gated, Halted} {
		r := Record{Direction: Forward, Condition: from, Progress: waves.Progress{Phase: waves.Resuming}}
		r, err := Obey(r, Command{Verb: Resume})
		testkit.NoError(t, err)
		testkit.Equal(t, string(from), r.Notes.GatePassed, from == Gated)
		testkit.Equal(t, string(from)+" starts over", r.Progress.Phase == waves.Holding, from == Halted)
	}
}

func TestOnlyAResumeTakesUpAnotherPace(t *testing.T) {
	faster := Pacing{Policy: waves.Policy{Workloads: 5}}
	for verb, want := range map[Verb]int{Pause: 1, AbortNow: 1, Resume: 5} {
		r := Record{Direction: Forward, Condition: Halted, Target: testTarget(oneAtATime)}
		r, err := Obey(r, Command{Verb: verb, Pacing: &faster})
		testkit.NoError(t, err)
		testkit.Equal(t, string(verb), r.Target.Pacing.Policy.Workloads, want)
		testkit.Equal(t, string(verb)+" says so", len(r.Progress.Events) == 1, verb == Resume)
	}
}

func TestOnlyTheNewestEventsAreKept(t *testing.T) {
	var r Record
	for i := range maxEvents + 5 {
		r.notice(epoch, "%d", i)
	}
	testkit.Equal(t, "how many", len(r.Progress.Events), maxEvents)
	testkit.Equal(t, "the oldest", r.Progress.Events[0].Message, "5")
}
