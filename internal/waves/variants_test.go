package waves

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestAVariantStaysAndIsNamed(t *testing.T) {
	for _, image := range []string{"org/web:v1-gpu", "org/mesh:v1-gpu"} {
		cluster := Cluster{Workloads: []Workload{workload("a", 1, image, nil)}}
		impact := Assess(cluster, sampleGoal(), Policy{}, Stage{})
		testkit.Equal(t, "restarts", impact.RestartPods, 0)
		testkit.Equal(t, "findings", summary(impact.Findings), "warning variant [ns/a]")
		testkit.Equal(t, "left alone", sampleGoal().Uses(cluster)[0].LeftAlone, true)
	}
}

func TestAConfigMapWithNoPlaceForADigestGetsTheTag(t *testing.T) {
	goal := Goal{Components: []matrix.Component{web}}
	data := map[string]string{"explainers": `{"art": {"image": "org/web", "defaultImageVersion": "v1"}}`}
	settings, err := goal.Configure(Cluster{ConfigMap: ConfigMap{Data: data}}, matrix.Matrix{})
	testkit.NoError(t, err)
	testkit.Equal(t, "before and after", []string{settings.Before["web"], goal.Configured["web"]},
		[]string{"org/web:v1", "org/web:v2"})
}

func TestASettingThatIsLeftHasNoGoal(t *testing.T) {
	c := web
	c.ConfigKey = "webImage"
	for _, entry := range []string{
		"{name: org/web, tag: v1-gpu, digest: 'sha256:1'}", "{name: org/web, tag: v1} # holdfast:ignore", "{tag: $TAG}",
	} {
		goal := Goal{Components: []matrix.Component{c}}
		cluster := Cluster{ConfigMap: ConfigMap{Data: map[string]string{"config.yaml": "webImage: " + entry}}}
		settings, err := goal.Configure(cluster, matrix.Matrix{})
		testkit.NoError(t, err)
		testkit.Equal(t, entry, []any{goal.Configured["web"], settings.Stale}, []any{"", false})
	}
}

func TestASecondSettingStays(t *testing.T) {
	goal := Goal{Components: []matrix.Component{web}}
	data := map[string]string{"agent": `{"image": "org/web:v2"}`, "logger": `{"image": "m.example/org/web:v2"}`}
	settings, err := goal.Configure(Cluster{ConfigMap: ConfigMap{Data: data}}, matrix.Matrix{})
	testkit.NoError(t, err)
	testkit.Equal(t, "stale", settings.Stale, false)
	testkit.Equal(t, "unwritten", goal.Unwritten(workload("a", 1, "m.example/org/web:v2", nil)), Images{})
}
