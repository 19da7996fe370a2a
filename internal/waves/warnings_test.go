package waves

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func summary(findings compat.Findings) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Objects))
	}
	return strings.Join(lines, "; ")
}

func TestWhatIsSickAlready(t *testing.T) {
	unready := func(since time.Duration) Pod { return Pod{UnreadySince: noon.Add(-since)} }
	for name, c := range map[string]struct {
		pod    Pod
		change func(*Workload)
		want   string
	}{
		"healthy":       {pod: Pod{Ready: true}},
		"starting":      {pod: unready(time.Minute)},
		"late":          {pod: unready(time.Hour), want: "a pod has not been Ready for over 5 minutes"},
		"late, a spare": {pod: unready(time.Hour), change: func(w *Workload) { w.Replicas = 1 }},
		"crashing":      {pod: Pod{Trouble: "CrashLoopBackOff"}, want: "CrashLoopBackOff"},
		"unschedulable": {pod: Pod{Unschedulable: "no GPU"}, want: "no node takes a pod: no GPU"},
		"refused": {
			pod: Pod{Terminating: true}, change: func(w *Workload) { w.CreateError = "no" },
			want: "a pod cannot be made: no",
		},
		"past its deadline": {
			pod: unready(time.Minute), change: func(w *Workload) { w.DeadlineAt = noon },
			want: "too few pods are Ready, and the progress deadline has passed",
		},
	} {
		w := workload("a", 2, "org/web:v2", nil)
		w.Pods[1] = c.pod
		if c.change != nil {
			c.change(&w)
		}
		twin := changed(w, func(w *Workload) { w.Name = "b" })
		impact := Assess(Cluster{Workloads: []Workload{w, twin}, At: noon}, sampleGoal(), Policy{}, Stage{})
		if c.want == "" {
			testkit.Equal(t, name, messages(impact), nil)
			continue
		}
		testkit.Equal(t, name, messages(impact), []string{"Sick before the rollout: " + c.want + "."})
		testkit.Equal(t, name, summary(impact.Findings), "warning already-sick [ns/a ns/b]")
	}
}

func TestPacingTime(t *testing.T) {
	for name, c := range map[string]struct {
		replicas, surge, unavailable, room int
		recreates                          bool
		minutes                            time.Duration
	}{
		"all at once":        {replicas: 4, surge: 4, room: math.MaxInt, minutes: 1},
		"one by one":         {replicas: 4, surge: 1, room: math.MaxInt, minutes: 4},
		"paced by a quota":   {replicas: 4, surge: 4, room: 2, minutes: 2},
		"some may be absent": {replicas: 8, surge: 2, unavailable: 2, room: math.MaxInt, minutes: 2},
		"all may be absent":  {replicas: 2, unavailable: 2, minutes: 1},
		"reduced capacity":   {replicas: 3, surge: 1, minutes: 3},
		"recreated":          {replicas: 4, surge: 1, room: 1, recreates: true, minutes: 1},
	} {
		w := Workload{
			Replicas: c.replicas, MaxSurge: c.surge, MaxUnavailable: c.unavailable,
			Overlaps: !c.recreates, MinReady: time.Minute,
		}
		testkit.Equal(t, name, w.PacingTime(c.room), c.minutes*time.Minute)
	}
}

func TestAWaveThatOutlastsTheTimeout(t *testing.T) {
	w := workload("a", 4, "org/web:v1", nil)
	w.MaxSurge = 4
	w.MinReady = 5 * time.Minute
	policy := Policy{Timeout: 15 * time.Minute}
	testkit.Equal(t, "with room", messages(assessUnder(Resources{Pods: 2}, nil, policy, w)), nil)
	testkit.Equal(t, "with room for one", messages(assessUnder(Resources{Pods: 1}, nil, policy, w)), []string{
		"With minReadySeconds at 300, the wave takes at least 20m0s, and the environment's timeout is 15m0s.",
	})
}

func TestPodsThatWouldBeRefused(t *testing.T) {
	for name, c := range map[string]struct {
		image          string
		doubtful, back bool
		want           string
	}{
		"forward":    {image: "org/web:v1", want: "error pod-refused [ns/a]"},
		"in doubt":   {image: "org/web:v1", doubtful: true, want: "warning pod-refused [ns/a]"},
		"going back": {image: "org/web:v1", back: true, want: "warning pod-refused [ns/a]"},
		"no restart": {image: "org/web:v2"},
	} {
		w := workload("a", 1, c.image, nil)
		w.Refusal = Refusal{Reason: "too large", Doubtful: c.doubtful}
		goal := sampleGoal()
		if c.back {
			goal = goal.BackTo(nil, map[string]Images{"ns/a": {"app": "org/web:v0"}})
		}
		impact := Assess(Cluster{Workloads: []Workload{w}}, goal, Policy{}, Stage{})
		testkit.Equal(t, name, summary(impact.Findings), c.want)
	}
}

func TestWhatWasNotSeenIsReported(t *testing.T) {
	impact := Assess(Cluster{Unseen: []string{"jobs in ns"}}, Goal{}, Policy{}, Stage{})
	testkit.Equal(t, "findings", summary(impact.Findings), "warning not-seen [jobs in ns]")
}
