package waves

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestOtherManagersOfAnImage(t *testing.T) {
	owning := func(spec, list, container, fields string) []byte {
		const text = `{"f:spec": {%s "f:template": {"f:spec": {"f:%s": {"k:{\"name\":\"%s\"}": {%s}}}}}}`
		return fmt.Appendf(nil, text, spec, list, container, fields)
	}
	image := owning("", "containers", "app", `"f:image": {}`)
	helm := FieldManager{Name: "helm", Applies: true, Fields: image}
	holdfast := FieldManager{Name: "holdfast", IsHoldfast: true, Fields: image}
	applying := func(fields []byte) FieldManager { return FieldManager{Name: "helm", Applies: true, Fields: fields} }
	installer := applying(owning(`"f:selector": {},`, "containers", "app", `"f:name": {}`))
	const conflicts = "helm owns what the rollout writes here, so its next apply will conflict"
	for name, c := range map[string]struct {
		managers []FieldManager
		image    string
		external bool
		want     string
	}{
		"server-side": {managers: []FieldManager{helm}, want: conflicts},
		"client-side": {
			managers: []FieldManager{{Name: "argocd-controller", Fields: image}},
			want:     "argocd-controller owns what the rollout writes here, so its next apply may put",
		},
		"an init container": {
			managers: []FieldManager{applying(owning("", "initContainers", "app", `"f:image": {}`))}, want: conflicts,
		},
		"after an earlier rollout": {managers: []FieldManager{installer, holdfast}, want: conflicts},
		"only other fields": {
			managers: []FieldManager{applying(owning("", "containers", "app", `"f:env": {}`)), holdfast},
		},
		"another container": {managers: []FieldManager{applying(owning("", "containers", "b", `"f:image": {}`))}},
		"once, by hand":     {managers: []FieldManager{{Name: "kubectl-set", Fields: image}}},
		"unreadable":        {managers: []FieldManager{applying([]byte("["))}},
		"nothing to write":  {managers: []FieldManager{helm}, image: "org/web:v2"},
		"the controller's":  {managers: []FieldManager{helm}, image: "org/mesh:v1"},
		"it does the write": {managers: []FieldManager{helm}, external: true},
	} {
		w := workload("a", 1, cmp.Or(c.image, "org/web:v1"), nil)
		w.Managers = c.managers
		goal := sampleGoal()
		goal.External = c.external
		findings := goal.CheckManagers(Cluster{Workloads: []Workload{w}}, "", nil)
		if c.want == "" {
			testkit.Equal(t, name, summary(findings), "")
			continue
		}
		testkit.Equal(t, name, summary(findings), "warning other-manager [ns/a]")
		if !strings.Contains(fmt.Sprint(findings), c.want) {
			t.Errorf("%s: %v", name, findings)
		}
	}
}

func TestOtherManagersOfTheConfigMap(t *testing.T) {
	flux := FieldManager{Name: "kustomize-controller", Applies: true, Fields: []byte(`{"f:data": {"f:agent": {}}}`)}
	cluster := Cluster{ConfigMap: ConfigMap{Managers: []FieldManager{flux}}}
	for key, want := range map[string]string{"agent": "warning other-manager [ConfigMap ns/cfg]", "router": ""} {
		testkit.Equal(t, key, summary(sampleGoal().CheckManagers(cluster, "ns/cfg", []string{key})), want)
	}
}

func TestARollbackMeetsTheManagerOfAPausedWorkload(t *testing.T) {
	const image = `{"f:spec": {"f:template": {"f:spec": {"f:containers": {"k:{\"name\":\"app\"}": {"f:image": {}}}}}}}`
	w := workload("a", 1, "org/web:v2", nil)
	w.Paused = true
	w.Managers = []FieldManager{{Name: "helm", Applies: true, Fields: []byte(image)}}
	goal := sampleGoal().BackTo(nil, map[string]Images{"ns/a": {"app": "org/web:v1"}})
	findings := goal.CheckManagers(Cluster{Workloads: []Workload{w}}, "", nil)
	testkit.Equal(t, "findings", summary(findings), "warning other-manager [ns/a]")
}
