package rollout

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/runner"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/waves"
)

func newRun(state waves.State) *run {
	return &run{
		snapshot: &snapshot{env: &config.Environment{Timeout: 15 * time.Minute}},
		Rollout:  &store.Rollout{State: state},
		service:  &Service{Log: slog.New(slog.DiscardHandler)},
		was:      state,
		now:      time.Now(),
	}
}

func TestATimeLimitFollowsTheReasonAndNotTheSentence(t *testing.T) {
	first := awaiting(waves.WaitForOldPods, "a", "three pods have gone")
	for name, c := range map[string]struct {
		meanwhile string
		then      *awaited
		timeout   string
	}{
		"the same":         {"", first, "timed out after 15m0s waiting until three pods have gone"},
		"other words":      {"", awaiting(waves.WaitForOldPods, "a", "two pods have gone"), "waiting until two pods"},
		"another workload": {"", awaiting(waves.WaitForOldPods, "b", first.until), ""},
		"another reason":   {"", awaiting(waves.WaitForController, "a", first.until), ""},
		"a wave between":   {"Wave 2 is restarting.", first, ""},
	} {
		r := newRun(waves.Running)
		testkit.NoError(t, r.await(first))
		if c.meanwhile != "" {
			setDetail(r.Rollout, c.meanwhile)
		}
		r.now = r.now.Add(16 * time.Minute)
		testkit.Fails(t, name, r.await(c.then), fault.Failed, c.timeout)
		testkit.Equal(t, name, r.Progress.Detail, "Waiting until "+c.then.until+".")
	}
}

func TestWhatAStepsErrorDoesToARollout(t *testing.T) {
	down := fault.Unavailable.Errorf("no answer")
	for name, c := range map[string]struct {
		was     waves.State
		err     error
		state   waves.State
		text    string
		backOff time.Duration
	}{
		"no error":               {waves.Running, nil, waves.Running, "", 0},
		"someone else's write":   {waves.Running, kube.ErrChanged, waves.Running, "", 0},
		"an outage":              {waves.Running, down, waves.Running, "no answer", runner.ShortestPause},
		"a failure":              {waves.Running, errors.New("crashed"), waves.Halted, "crashed", 0},
		"no error while halted":  {waves.Halted, nil, waves.Halted, "earlier", 0},
		"an outage while halted": {waves.Halted, down, waves.Halted, "earlier", runner.LongestPause},
	} {
		r := newRun(c.was)
		r.Progress.Error = "earlier"
		testkit.Equal(t, name+": the pause", r.takeOutcome(runner.Judge(c.err, r.Outage(), r.now)), c.backOff)
		testkit.Equal(t, name, r.State, c.state)
		testkit.Equal(t, name, r.Progress.Error, c.text)
	}
}

func TestOnlyTheNewestEventsAreKept(t *testing.T) {
	r := newRun(waves.Halted)
	for i := range maxEvents + 5 {
		r.notice("%d", i)
	}
	testkit.Equal(t, "how many", len(r.Progress.Events), maxEvents)
	testkit.Equal(t, "the oldest", r.Progress.Events[0].Message, "5")
}
