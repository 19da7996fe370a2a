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
		testkit.Equal(t, "uses", sampleGoal().Uses(cluster), []Use{})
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
