package waves

import (
	"testing"
	"time"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

var (
	newPod      = Pod{Set: "new", Ready: true}
	justReady   = Pod{Set: "other", Ready: true, ReadyAt: noon}
	startingPod = Pod{Set: "new"}
	oldPod      = Pod{Set: "old", Ready: true, Outdated: true}
	brokenOld   = Pod{Set: "old", Outdated: true, Trouble: "CrashLoopBackOff"}
	leavingPod  = Pod{Set: "old", Ready: true, Outdated: true, Terminating: true}
)

func TestStatus(t *testing.T) {
	broken := Pod{Name: "p", Trouble: "ImagePullBackOff"}
	later := noon.Add(time.Minute)
	for name, c := range map[string]struct {
		workload Workload
		want     Status
	}{
		"done": {
			Workload{Observed: true, Pods: []Pod{newPod}, DeadlineAt: later}, Status{Ready: 1, Done: true},
		},
		"not yet observed":    {Workload{Pods: []Pod{newPod}, DeadlineAt: later}, Status{Ready: 1}},
		"an old pod lingers":  {Workload{Observed: true, Pods: []Pod{newPod, leavingPod}}, Status{Ready: 1, Old: 1}},
		"a new pod lingers":   {Workload{Observed: true, Pods: []Pod{newPod, {Terminating: true}}}, Status{Ready: 1}},
		"an old pod is stuck": {Workload{Observed: true, Pods: []Pod{brokenOld}}, Status{Old: 1}},
		"an earlier deadline": {Workload{Observed: true, Pods: []Pod{startingPod}, DeadlineAt: noon}, Status{}},
		"Ready for long enough": {
			Workload{Observed: true, MinReady: time.Minute, Pods: []Pod{justReady}}, Status{Ready: 1, Done: true},
		},
		"Ready, and not for long enough": {Workload{Observed: true, MinReady: time.Hour, Pods: []Pod{justReady}}, Status{}},
		"its deadline": {
			Workload{Observed: true, DeadlineAt: later}, Status{Failure: "it has passed its progress deadline"},
		},
		"a new pod is stuck": {
			Workload{Observed: true, Pods: []Pod{broken}, DeadlineAt: later},
			Status{Failure: "the pod p cannot run: ImagePullBackOff"},
		},
	} {
		w := c.workload
		w.Kind = Deployment
		w.Namespace, w.Name = "ns", "a"
		w.Replicas = 1
		c.want.Key = "ns/a"
		c.want.Replicas = 1
		testkit.Equal(t, name, w.Status(noon, later), c.want)
	}
}

func TestBlocked(t *testing.T) {
	sets := []ReplicaSet{{Name: "old", Replicas: 2, Outdated: true}, {Name: "new", Replicas: 1}}
	for name, c := range map[string]struct {
		workload Workload
		want     string
	}{
		"refused":           {Workload{CreateError: "quota", Observed: true, Pods: []Pod{oldPod}}, "new"},
		"not refused":       {Workload{Observed: true, Pods: []Pod{oldPod}}, ""},
		"not observed":      {Workload{CreateError: "quota", Pods: []Pod{oldPod}}, ""},
		"a pod is leaving":  {Workload{CreateError: "quota", Observed: true, Pods: []Pod{leavingPod}}, ""},
		"a pod is starting": {Workload{CreateError: "quota", Observed: true, Pods: []Pod{{}}}, ""},
		"a pod is not yet available": {
			Workload{CreateError: "quota", Observed: true, MinReady: time.Second, Pods: []Pod{justReady}}, "",
		},
		"it has its pods": {Workload{CreateError: "quota", Observed: true, Pods: []Pod{newPod}}, ""},
	} {
		c.workload.Sets = sets
		set, blocked := c.workload.Blocked(noon)
		testkit.Equal(t, name, set.Name, c.want)
		testkit.Equal(t, name+": blocked", blocked, c.want != "")
	}
}

func TestSpare(t *testing.T) {
	for name, c := range map[string]struct {
		oldReplicas int
		pods        []Pod
		want        string
	}{
		"all are serving":         {2, []Pod{oldPod, oldPod}, "old"},
		"one short already":       {1, []Pod{oldPod, startingPod}, ""},
		"an old pod is not Ready": {2, []Pod{oldPod, brokenOld}, "old"},
		"the last step goes on":   {1, []Pod{oldPod, leavingPod, newPod}, ""},
		"no old pod is left":      {0, []Pod{newPod, newPod}, ""},
	} {
		sets := []ReplicaSet{{Name: "new", Replicas: 2}, {Name: "old", Replicas: c.oldReplicas, Outdated: true}}
		set, found := Workload{Replicas: 2, Pods: c.pods, Sets: sets}.ShrinkableSet()
		testkit.Equal(t, name, set.Name, c.want)
		testkit.Equal(t, name+": found", found, c.want != "")
	}
}

func TestElection(t *testing.T) {
	for argument, want := range map[string]bool{
		"--leader-elect": true, "-enable-leader-election=True": true, "exec manager --leader-election -v": true,
		"--leader-elect=false": false, "--leader-elect-id=x": false,
	} {
		testkit.Equal(t, argument, Workload{Arguments: []string{"-v", argument}}.AsksForElection(), want)
	}
	w := Workload{Namespace: "ns", Pods: []Pod{{Name: "pod-1"}}, Sets: []ReplicaSet{{Name: "set"}}}
	for holder, want := range map[string]bool{
		"pod-1": true, "pod-1_f3a9": true, "set-gone_f3a9": true, "pod-10": false, "settings": false, "": false,
	} {
		testkit.Equal(t, holder, w.Uses(Lease{Namespace: "ns", Holder: holder}), want)
		testkit.Equal(t, holder+" elsewhere", w.Uses(Lease{Namespace: "other", Holder: holder}), false)
	}
}
