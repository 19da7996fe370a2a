package config

import (
	"fmt"
	"testing"

	"github.com/holdfast-release/holdfast/internal/kuberef"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestNeighbours(t *testing.T) {
	in := func(namespace, configMap string) *Environment {
		return &Environment{
			Name: "prod", Namespaces: []string{namespace},
			ConfigMap: &kuberef.Ref{Namespace: namespace, Name: configMap},
		}
	}
	ours := &Project{
		Name:         "ours",
		Components:   []*Component{{Name: "mesh", Image: "org/mesh", ConfigKey: "meshImage"}},
		Environments: []*Environment{in("a", "cfg")},
	}
	sameImage := Component{Name: "other", Image: "docker.io/org/mesh"}
	for name, c := range map[string]struct {
		component Component
		env       *Environment
		want      string
	}{
		"one ConfigMap":     {sameImage, in("a", "cfg"), "theirs/prod: ConfigMap true, workloads true"},
		"one namespace":     {sameImage, in("a", "own"), "theirs/prod: ConfigMap false, workloads true"},
		"another namespace": {sameImage, in("b", "cfg"), "theirs/prod: ConfigMap false, workloads false"},
		"one key": {
			Component{Image: "org/fork", ConfigKey: "MeshImage"}, in("a", "cfg"),
			"theirs/prod: ConfigMap true, workloads false",
		},
		"other components": {
			Component{Image: "org/web"}, in("a", "cfg"), "theirs/prod: ConfigMap false, workloads false",
		},
		"a listing": {sameImage, &Environment{Listing: "a.yaml", Namespaces: []string{"a"}}, ""},
	} {
		theirs := &Project{Name: "theirs", Components: []*Component{&c.component}, Environments: []*Environment{c.env}}
		all := Config{Projects: []*Project{ours, theirs}}
		var got string
		for _, n := range all.Neighbours(ours, ours.Environments[0]) {
			got += fmt.Sprintf("%s: ConfigMap %t, workloads %t", n.Name(), n.SharesConfigMap, n.SharesWorkloads())
		}
		testkit.Equal(t, name, got, c.want)
	}
}
