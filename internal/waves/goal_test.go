package waves

import (
	"testing"
	"time"

	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

var (
	controller = matrix.Component{
		Name: "controller", Image: "org/controller", Tag: "v2", Digest: "sha256:c", Lead: true,
	}
	web  = matrix.Component{Name: "web", Image: "org/web", Tag: "v2", Digest: "sha256:w"}
	noon = time.Date(2025, 1, 1, 12, 0, 0, 0, time.UTC)
)

// sampleGoal has a component for each role.
func sampleGoal() Goal {
	return Goal{
		Components: []matrix.Component{controller, mesh, web},
		Controller: "controller",
		Configured: map[string]string{"mesh": "m.example/org/mesh@sha256:2"},
	}
}

func TestRoleOf(t *testing.T) {
	labels := map[string]string{"managed-by": "mesh"}
	for name, c := range map[string]struct {
		image           string
		labels, managed map[string]string
		want            Role
	}{
		"the controller":       {"org/controller:v1", labels, labels, "controller"},
		"a configured image":   {"org/mesh:v1", nil, nil, "managed"},
		"by its labels":        {"other/app:v1", labels, labels, "managed"},
		"without those labels": {"org/mesh:v1", nil, labels, "plain"},
		"another component":    {"org/web:v1", nil, nil, "plain"},
		"someone else's":       {"other/app:v1", nil, nil, ""},
	} {
		goal := sampleGoal()
		goal.Managed = c.managed
		w := workload("a", 1, c.image, nil)
		w.Labels = c.labels
		testkit.Equal(t, name, goal.RoleOf(w), c.want)
	}
}

func TestWant(t *testing.T) {
	managed := Workload{Images: Images{"mesh": "org/mesh:v1", "web": "org/web:v1", "other": "other/app:v1"}}
	plain := workload("a", 1, "org/web:v1", nil)
	asIs := func(*Goal) {}
	external := func(g *Goal) { g.External = true }
	back := func(g *Goal) {
		g.External = true
		*g = g.BackTo(map[string]string{"mesh": "org/mesh:v0"}, map[string]Images{"ns/a": {"app": "org/web:v0"}})
	}
	for name, c := range map[string]struct {
		change   func(*Goal)
		workload Workload
		want     Images
	}{
		"managed":                 {asIs, managed, Images{"mesh": "m.example/org/mesh@sha256:2"}},
		"managed, written by CD":  {external, managed, Images{"mesh": "org/mesh@sha256:2"}},
		"managed, back":           {back, managed, Images{"mesh": "org/mesh:v0"}},
		"plain":                   {asIs, plain, Images{"app": "org/web@sha256:w"}},
		"plain, back":             {back, plain, Images{"app": "org/web:v0"}},
		"plain, with none saved":  {back, workload("b", 1, "org/web:v1", nil), Images{}},
		"managed, nothing to set": {func(g *Goal) { *g = g.BackTo(nil, nil) }, managed, Images{}},
	} {
		goal := sampleGoal()
		c.change(&goal)
		testkit.Equal(t, name, goal.Want(c.workload), c.want)
	}
	testkit.Equal(t, "own", sampleGoal().Own(managed), Images{"mesh": "org/mesh:v1", "web": "org/web:v1"})
	testkit.Equal(t, "unwritten", sampleGoal().Unwritten(plain), Images{"app": "org/web@sha256:w"})
	testkit.Equal(t, "written", sampleGoal().Unwritten(workload("a", 1, "org/web:v2", nil)), Images{})
}

func TestConfigure(t *testing.T) {
	running := matrix.Matrix{Components: []matrix.Component{{Name: "mesh", Image: "org/mesh", Tag: "v0", PinTag: "v0"}}}
	type outcome struct {
		Before, After string
		Stale         bool
	}
	for name, c := range map[string]struct {
		settings  string
		templates []string
		running   matrix.Matrix
		want      outcome
	}{
		"nothing known":         {want: outcome{"", "org/mesh@sha256:2", false}},
		"the release that runs": {running: running, want: outcome{"org/mesh:v0", "org/mesh@sha256:2", true}},
		"most templates": {
			templates: []string{"org/mesh:v1", "org/mesh:v2", "org/mesh:v2"}, running: running,
			want: outcome{"org/mesh:v2", "org/mesh:v2", false},
		},
		"a tag, with the templates' name": {
			settings: "meshImage: {tag: v1}", templates: []string{"m.example/org/mesh:v0"},
			want: outcome{"m.example/org/mesh:v1", "m.example/org/mesh@sha256:2", true},
		},
		"a tag alone": {settings: "meshImage: {tag: v2}", want: outcome{"org/mesh:v2", "org/mesh:v2", false}},
		"a mirror alone": {
			settings: "meshImage: {name: m.example/org/mesh}", running: running,
			want: outcome{"m.example/org/mesh:v0", "m.example/org/mesh@sha256:2", true},
		},
	} {
		cluster := Cluster{ConfigMap: ConfigMap{Data: map[string]string{"config.yaml": c.settings}}}
		for _, image := range c.templates {
			cluster.Workloads = append(cluster.Workloads, workload("a", 1, image, nil))
		}
		goal := Goal{Components: []matrix.Component{mesh, web}}
		settings, err := goal.Configure(cluster, c.running)
		testkit.NoError(t, err)
		testkit.Equal(t, name, outcome{settings.Before["mesh"], goal.Configured["mesh"], settings.Stale}, c.want)
		testkit.Equal(t, name+": components configured", len(goal.Configured), 1)
	}
}

func TestOnlyTheFirstOfSettingsThatDisagreeCounts(t *testing.T) {
	goal := Goal{Components: []matrix.Component{web}}
	data := map[string]string{"a": `{"image": "org/web:v2"}`, "b": `{"image": "org/web:v1"}`}
	settings, err := goal.Configure(Cluster{ConfigMap: ConfigMap{Data: data}}, matrix.Matrix{})
	testkit.NoError(t, err)
	testkit.Equal(t, "settings", settings, Settings{Before: map[string]string{"web": "org/web:v2"}})
	testkit.Equal(t, "kept", goal.Kept, []string{"org/web:v1"})

	data["config.yaml"] = "a: ["
	_, err = goal.Configure(Cluster{ConfigMap: ConfigMap{Data: data}}, matrix.Matrix{})
	testkit.Equal(t, "broken settings are refused", err != nil, true)
}
