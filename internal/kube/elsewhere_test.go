package kube

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestLookElsewhere(t *testing.T) {
	client := serving(t, map[string]string{
		"/apis/apps/v1/deployments": `{apiVersion: apps/v1, kind: DeploymentList, items: [
			{metadata: {name: ours, namespace: ns}},
			{metadata: {name: a, namespace: other, annotations: {holdfast.io/previous-references: damaged}},
			 spec: {template: {spec: {containers: [{name: app, image: one}]}}}}]}`,
		"/apis/apps/v1/statefulsets": `{apiVersion: apps/v1, kind: StatefulSetList, items: [
			{metadata: {name: b, namespace: other, labels: {by: mesh}}}]}`,
	})
	workloads, unseen, err := client.LookElsewhere(t.Context())
	testkit.NoError(t, err)
	var got []string
	for _, w := range workloads {
		got = append(got, w.Key()+" "+w.Images["app"]+w.Labels["by"])
	}
	testkit.Equal(t, "the workloads", got, []string{"other/a one", "StatefulSet other/b mesh"})
	testkit.Equal(t, "unseen", unseen, []string{"daemonsets across the cluster"})
}

func TestSameCluster(t *testing.T) {
	having := func(uid string) *Client {
		return serving(t, map[string]string{
			"/apis/apps/v1/namespaces/ns/deployments": "{kind: List, items: []}",
			"/apis/apps/v1/namespaces/ns/statefulsets": "{kind: List, items: [{kind: S, " +
				"metadata: {uid: " + uid + "}}]}",
		})
	}
	client := having("one")
	silent := serving(t, nil)
	for name, c := range map[string]struct {
		ours, theirs *Client
		same, fails  bool
	}{
		"one address":     {ours: silent, theirs: silent.DryRun(), same: true},
		"another address": {ours: client, theirs: having("one"), same: true},
		"another cluster": {ours: client, theirs: having("two")},
		"no answer":       {ours: client, theirs: silent, fails: true},
	} {
		same, err := c.ours.SameCluster(t.Context(), c.theirs, "ns")
		testkit.Equal(t, name, []bool{same, err != nil}, []bool{c.same, c.fails})
	}
}
