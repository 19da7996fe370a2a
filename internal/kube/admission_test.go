package kube

import (
	"fmt"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/waves"
)

func deploymentOf(podSpec string) string {
	return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {" + podSpec + "}}}}"
}

// admittedPod is a pod of the ReplicaSet a-h, to which a LimitRange has given what defaults says.
func admittedPod(podSpec, defaults string) string {
	const manifest = `{apiVersion: v1, kind: Pod, spec: {%s}, metadata: {name: p, labels: {pod-template-hash: h},
  annotations: {kubernetes.io/limit-ranger: "LimitRanger plugin set: %s"},
  ownerReferences: [{kind: ReplicaSet, name: a-h, controller: true}]}}`
	return fmt.Sprintf(manifest, podSpec, defaults)
}

func app(resources string) string { return "containers: [{name: app, resources: {" + resources + "}}]" }

func limitRangeOf(item string) string {
	return "{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{" + item + "}]}}"
}

func quotaOf(spec string) string {
	return "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {" + spec + "}}"
}

func TestTheNextPodIsChargedAsAdmissionLeavesIt(t *testing.T) {
	defaults := limitRangeOf("type: Container, default: {cpu: 2}, defaultRequest: {cpu: 1}")
	defaulted := admittedPod(app("requests: {cpu: 5}, limits: {cpu: 6}"),
		"cpu, memory request for container app; cpu limit for container app")
	const withSidecar = "containers: [{name: app, resources: {requests: {cpu: 1}}}, " +
		"{name: proxy, resources: {requests: {cpu: 3}}}]"
	earlierSet := `{apiVersion: apps/v1, kind: ReplicaSet, spec: {template: {spec: {` + withSidecar + `}}},
  metadata: {name: a-h, ownerReferences: [{kind: Deployment, name: a, controller: true}]}}`
	for name, c := range map[string]struct {
		template       string
		others         []string
		request, limit int64
	}{
		"a default":                     {app(""), []string{defaults}, 1000, 2000},
		"a limit is its own request":    {app("limits: {cpu: 4}"), []string{defaults}, 4000, 4000},
		"a default that was lowered":    {app(""), []string{defaults, defaulted}, 1000, 2000},
		"a default that was removed":    {app(""), []string{limitRangeOf("type: Pod"), defaulted}, 0, 0},
		"a default that only pods show": {app(""), []string{defaulted}, 5000, 6000},
		"an init container's default": {
			app("limits: {cpu: 100m}") + ", initContainers: [{name: i}]", []string{defaults}, 1000, 2000,
		},
		"an injected sidecar, beside a raised request": {
			app("requests: {cpu: 2}"), []string{admittedPod(withSidecar, "")}, 5000, 0,
		},
		"a request that a webhook raises": {
			app("requests: {cpu: 1}"), []string{admittedPod(app("requests: {cpu: 3}"), "")}, 3000, 0,
		},
		"a template that has shrunk": {
			app("requests: {cpu: 500m}"), []string{earlierSet, admittedPod(withSidecar, "")}, 500, 0,
		},
		"a RuntimeClass's overhead": {
			app("limits: {cpu: 1}"), []string{admittedPod("overhead: {cpu: 250m}", "")}, 1250, 1250,
		},
		"a limit on the whole pod": {app("requests: {cpu: 1}") + ", resources: {limits: {cpu: 4}}", nil, 1000, 4000},
	} {
		perPod := read(t, append(c.others, deploymentOf(c.template))...).Workloads[0].PerPod
		testkit.Equal(t, name, []int64{perPod["cpu"], perPod["limits.cpu"]}, []int64{c.request, c.limit})
	}
}

func TestScopesApplyToTheAdmittedPod(t *testing.T) {
	class := func(name string, value int, isDefault bool) string {
		const manifest = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, " +
			"value: %d, globalDefault: %t}"
		return fmt.Sprintf(manifest, name, value, isDefault)
	}
	const (
		ofHigh   = "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}"
		across   = "scopes: [CrossNamespacePodAffinity]"
		antiTerm = "affinity: {podAntiAffinity: {" +
			"preferredDuringSchedulingIgnoredDuringExecution: [{podAffinityTerm: {%s}}]}}"
	)
	highPod := admittedPod("priorityClassName: high", "")
	defaults := limitRangeOf("type: Container, defaultRequest: {memory: 1Gi}")
	for name, c := range map[string]struct {
		quota, template string
		others          []string
		want            bool
	}{
		"a default request":        {"scopes: [NotBestEffort]", app(""), []string{defaults}, true},
		"no longer best effort":    {"scopes: [BestEffort]", app(""), []string{defaults}, false},
		"overhead is no request":   {"scopes: [BestEffort]", "overhead: {cpu: 1}", nil, true},
		"the default class":        {ofHigh, "", []string{class("high", 9, true)}, true},
		"the lower of two":         {ofHigh, "", []string{class("high", 9, true), class("low", 1, true)}, false},
		"a class of its own":       {ofHigh, "priorityClassName: low", []string{class("high", 9, true)}, false},
		"a class only pods show":   {ofHigh, "", []string{highPod}, true},
		"a new default":            {ofHigh, "", []string{highPod, class("low", 1, true)}, false},
		"a class that is gone":     {ofHigh, "", []string{highPod, class("low", 1, false)}, false},
		"affinity across":          {across, fmt.Sprintf(antiTerm, "namespaceSelector: {}"), nil, true},
		"affinity within":          {across, fmt.Sprintf(antiTerm, ""), nil, false},
		"a scope that claims have": {"scopes: [VolumeAttributesClass]", "", nil, false},
	} {
		w := read(t, append(c.others, quotaOf(c.quota), deploymentOf(c.template))...).Workloads[0]
		testkit.Equal(t, name, len(w.Quotas) == 1, c.want)
	}
}

func TestRefusals(t *testing.T) {
	const under = "under the LimitRange ns/l, "
	const unset = "the quota ns/q counts limits.memory, which the container app does not set"
	sized := app("requests: {cpu: 1}, limits: {cpu: 4}")
	memoryQuota := quotaOf("hard: {limits.memory: 9Gi}")
	for name, c := range map[string]struct {
		template string
		others   []string
		want     waves.Refusal
	}{
		"within range": {sized, []string{
			limitRangeOf("type: Container, min: {cpu: 1}, max: {cpu: 4}, maxLimitRequestRatio: {cpu: 4}"),
		}, waves.Refusal{}},
		"below min": {sized, []string{limitRangeOf("type: Container, min: {cpu: 2}")},
			waves.Refusal{Reason: under + "the container app must request at least cpu 2"}},
		"above max": {sized, []string{limitRangeOf("type: Container, max: {cpu: 3}")},
			waves.Refusal{Reason: under + "the container app must have a limit of at most cpu 3"}},
		"no limit on the pod": {sized, []string{limitRangeOf("type: Pod, max: {memory: 1Gi}")},
			waves.Refusal{Reason: under + "the pod must have a limit of at most memory 1Gi"}},
		"ratio": {sized, []string{limitRangeOf("type: Container, maxLimitRequestRatio: {cpu: 2}")},
			waves.Refusal{Reason: under + "the container app must have a cpu limit of at most 2 times its request"}},
		"above the default": {app("requests: {cpu: 2}"), []string{limitRangeOf("type: Container, default: {cpu: 1}")},
			waves.Refusal{Reason: under + "the container app requests more cpu than its default limit of 1"}},
		"unset": {
			sized, []string{memoryQuota, limitRangeOf("type: Pod")}, waves.Refusal{Reason: unset},
		},
		"unset, as far as seen": {sized, []string{memoryQuota}, waves.Refusal{Reason: unset, Doubtful: true}},
		"set by a default": {
			sized, []string{memoryQuota, limitRangeOf("type: Container, default: {memory: 1Gi}")}, waves.Refusal{},
		},
		"set on the pod": {sized + ", resources: {limits: {memory: 1Gi}}", []string{memoryQuota}, waves.Refusal{}},
		"out of scope":   {sized, []string{quotaOf("hard: {memory: 1Gi}, scopes: [Terminating]")}, waves.Refusal{}},
	} {
		testkit.Equal(t, name, read(t, append(c.others, deploymentOf(c.template))...).Workloads[0].Refusal, c.want)
	}
}

func TestWhatAQuotaHasFree(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}, "
	objects := []string{
		deploymentOf(""),
		setOf("a-1", "a", "one"),
		pod + `metadata: {name: running, creationTimestamp: "2020-01-01T01:00:00Z"}}`,
		pod + `metadata: {name: going, deletionTimestamp: "2020-01-01T01:00:00Z", deletionGracePeriodSeconds: 30}}`,
		pod + `metadata: {name: lost, deletionTimestamp: "2020-01-01T00:00:00Z", deletionGracePeriodSeconds: 30}}`,
		pod + "metadata: {name: done}, status: {phase: Succeeded}}",
	}
	for spec, want := range map[string]waves.Resources{
		"hard: {pods: 9, cpu: 9}":           {"pods": 7, "cpu": 7000},
		"hard: {count/pods: 9}":             {"pods": 5},
		"hard: {count/pods: 9, pods: 8}":    {"pods": 5},
		"hard: {count/pods: 9, pods: 4}":    {"pods": 2},
		"hard: {count/replicasets.apps: 3}": {waves.ReplicaSets: 2},

		"hard: {count/replicasets.apps: 3}, scopes: [NotTerminating]":     {},
		"hard: {a.io/gpu: 1, limits.a.io/gpu: 1, requests.a.io/other: 2}": {"a.io/other": 2},
	} {
		testkit.Equal(t, spec, read(t, append(objects, quotaOf(spec))...).Quotas[0].Free(), want)
	}
}

func TestAPodOfOtherRulesKeepsItsOwnCharge(t *testing.T) {
	objects := []string{deploymentOf(app("")), admittedPod(app(""), ""), quotaOf("scopes: [NotBestEffort]")}
	testkit.Equal(t, "alike", read(t, objects...).Workloads[0].Pods[0].Charge, nil)
	w := read(t, append(objects, limitRangeOf("type: Container, defaultRequest: {cpu: 1}"))...).Workloads[0]
	testkit.Equal(t, "before the LimitRange", w.Pods[0].Charge, &waves.Charge{Resources: waves.Resources{"pods": 1}})
}
