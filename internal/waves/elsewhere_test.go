package waves

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestWhatTheConfigMapDrivesElsewhere(t *testing.T) {
	in := func(namespace, image string) Workload {
		return Workload{Kind: Deployment, Namespace: namespace, Name: "a", Images: Images{"app": image}}
	}
	labels := map[string]string{"by": "mesh"}
	labelled := changed(in("x", "other/app:v1"), func(w *Workload) { w.Labels = labels })
	elected := changed(in("ns", "other/operator:v1"), func(w *Workload) { w.Arguments = []string{"--leader-elect"} })
	cluster := Cluster{Workloads: []Workload{elected, in("ns", "other/etcd:v1")}}
	runtime := in("x", "org/mesh:v1")
	noLead := func(g *Goal) { g.Controller = "" }
	const found = "error unlisted-namespace [x/a]"
	for name, c := range map[string]struct {
		elsewhere []Workload
		goal      func(*Goal)
		want      string
	}{
		"a configured image":              {elsewhere: []Workload{runtime}, want: found},
		"other images":                    {elsewhere: []Workload{in("x", "org/web:v1"), labelled}},
		"beside its own":                  {elsewhere: []Workload{runtime, in("x", "org/controller:v0")}},
		"a controller further off":        {elsewhere: []Workload{runtime, in("y", "org/controller:v0")}, want: found},
		"beside one that is no component": {elsewhere: []Workload{runtime, in("x", "other/operator:v2")}, goal: noLead},
		"beside another copy of etcd": {
			elsewhere: []Workload{runtime, in("x", "other/etcd:v1")}, goal: noLead, want: found,
		},
		"by its labels": {
			elsewhere: []Workload{labelled, in("y", "org/mesh:v1")}, goal: func(g *Goal) { g.Managed = labels },
			want: found,
		},
		"going back": {
			elsewhere: []Workload{runtime}, goal: func(g *Goal) { g.Back = true },
			want: "warning unlisted-namespace [x/a]",
		},
	} {
		goal := sampleGoal()
		if c.goal != nil {
			c.goal(&goal)
		}
		testkit.Equal(t, name, summary(goal.CheckDriven("ns/cfg", goal.Driven(cluster, c.elsewhere), nil)), c.want)
	}
}
