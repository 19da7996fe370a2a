//go:build e2e

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/rollout"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/testkit/kubekit"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// check returns the report of a check that ends with a code.
func (f *fleet) check(code int, version string) (report rollout.Report) {
	f.t.Helper()
	testkit.NoError(f.t, json.Unmarshal([]byte(f.start(inProd("check", version, "-o", "json")...).exits(code).stdout.String()), &report))
	return report
}

func TestRolloutWithTwoControllersAtOnce(t *testing.T) {
	f := newLedFleet(t, 3, "")
	old, upgraded := f.image("controller")+":v1.0.1", f.image("controller")+":v1.1.0"
	next := f.defaults()
	next.Mesh.Tag = "next"
	f.controller.Knows(upgraded, next)
	f.ship("v1.1.0", "controller")

	// Without Holdfast: while both run, each writes its own images.
	generation := f.deployments()["r1"].Generation
	f.cluster.Kubectl("patch", "deployment", "controller", "-p", fmt.Sprintf(`{"spec": {"minReadySeconds": 2, "template": {"spec": {"containers": [{"name": "manager", "image": %q}]}}}}`, upgraded))
	f.eventually("the old controller has gone", func() bool { return f.running(old) == 0 && f.running("mesh:v1.0.0") == 0 })
	f.cluster.Settle(7)
	flips := f.deployments()["r1"].Generation - generation
	t.Logf("without Holdfast, one template was written %d times; %d new pods, peak %d", flips, len(f.cluster.Meter().Made), f.cluster.Meter().Peak)
	if flips < 3 {
		t.Error("the controllers did not fight")
	}
	f.cluster.Kubectl("patch", "deployment", "controller", "-p", fmt.Sprintf(`{"spec": {"minReadySeconds": 0, "template": {"spec": {"containers": [{"name": "manager", "image": %q}]}}}}`, old))
	f.eventually("all is as before", func() bool { return f.running(upgraded)+f.running("mesh:next") == 0 })
	f.cluster.Settle(7)
	f.cluster.Reset()

	before := f.versions()
	contains(t, fmt.Sprint(f.check(3, "v1.1.0").Findings), "two-controllers", f.cluster.Name+"/controller", "Recreate")
	f.startRollout("v1.1.0").exits(3, "nothing was changed", "holds no Lease")
	testkit.Equal(t, "writes", f.versions(), before)
	// A Lease that it holds shows leader election as well as a flag does.
	f.cluster.Apply(fmt.Sprintf("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: lock}, spec: {holderIdentity: %s_1234}}", f.podNames()[0]))
	f.check(0, "v1.1.0")
	f.cluster.Kubectl("delete", "lease", "lock")

	// Overridden, and with an old controller that has its images built in, the flip is caught under the holds.
	deaf := f.defaults()
	deaf.IgnoresConfig = true
	f.controller.Knows(old, deaf)
	f.controller.Knows(f.image("controller")+":v1.2.0", f.defaults())
	f.change("controller", "3")
	f.ship("v1.2.0", "mesh")
	// Both run until the flip is seen, however seldom a busy machine lets Holdfast look.
	f.cluster.Kubectl("patch", "deployment", "controller", "-p", `{"spec": {"minReadySeconds": 500}}`)
	s := f.serve().as(f.cli, "admin", "admin")
	order := `{"version": "v1.2.0", "override": ["two-controllers"], "reason": "a quiet hour"}`
	s.as(f.cli, "pipeline", "ci").expect(http.StatusForbidden, post("rollouts"), order)
	s.expect(http.StatusUnprocessableEntity, post("rollouts"), `{"version": "v1.2.0", "override": ["two-controllers"]}`)
	s.as(f.cli, "release-manager", "manager").expect(http.StatusAccepted, post("rollouts"), order)
	view := f.reaches(s, waves.Halted)
	contains(t, view.Error, "has flipped back to "+f.image("mesh")+":v1.0.0")
	testkit.Equal(t, "reason, held, restarted", []string{view.Reason, f.paused(), f.restarted()}, []string{"a quiet hour", "r1 r2 r3", ""})
	contains(t, f.run("audit"), "overrode two-controllers: a quiet hour")
	s.remote().run(inProd("rollout", "abort", "--no-wait")...)
	f.eventually("its template is restored", func() bool {
		return f.deployments()["controller"].Spec.Template.Spec.Containers[0].Image == old
	})
	f.cluster.Kubectl("patch", "deployment", "controller", "-p", `{"spec": {"minReadySeconds": 0}}`)
	f.reaches(s, waves.Aborted)
	testkit.Equal(t, "after the abort", fmt.Sprint(f.running(old), f.running("controller:v1.2.0"), f.paused(), f.restarted()), "1 0")
	f.hasNoMarks()
}

func crd(plural, group, version, kind string) string {
	return fmt.Sprintf("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.%s}, spec: {group: %[2]s, scope: Namespaced, names: {plural: %[1]s, kind: %[4]s},\n"+
		"  versions: [{name: %[3]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}\n", plural, group, version, kind)
}

// refuseUpdates has the API server's own admission refuse the updates in the namespace that break an expression.
func (f *fleet) refuseUpdates(group, resource, expression, message string) {
	f.cluster.Apply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s-%[3]s}, spec: {validations: [{expression: %[4]q, message: %[5]q}],
  matchConstraints: {resourceRules: [{apiGroups: [%[2]q], apiVersions: ["*"], operations: [UPDATE], resources: [%[3]s]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s-%[3]s}, spec: {policyName: %[1]s-%[3]s, validationActions: [Deny],
  matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}}}}`, f.cluster.Name, group, resource, expression, message))
}

func TestRolloutWithARenamedValue(t *testing.T) {
	f := newPlainFleet(t)
	const mode = "serving.kserve.io/deploymentMode"
	service := func(name, value string) string {
		return fmt.Sprintf("{apiVersion: serving.kserve.io/v1beta1, kind: InferenceService, metadata: {name: %s, annotations: {%s: %s}}}\n", name, mode, value)
	}
	f.cluster.Apply(crd("inferenceservices", "serving.kserve.io", "v1beta1", "InferenceService"))
	f.cluster.Kubectl("wait", "--for=condition=Established", "crd/inferenceservices.serving.kserve.io")
	f.cluster.Apply(service("llama", "RawDeployment") + "---\n" + service("fresh", "Standard"))
	f.refuseUpdates("serving.kserve.io", "inferenceservices", fmt.Sprintf("object.metadata.annotations['%s'] == oldObject.metadata.annotations['%[1]s']", mode), "deploymentMode cannot be changed")
	f.deploy("operator", "proxy", 1, "")
	f.cluster.Settle(1)
	f.release("v1.0.1")
	digest := f.ship("v1.1.0", "proxy")
	// reconcile is the operator: its new version writes the new name to every service.
	reconcile := func(flags ...string) string {
		value := map[bool]string{false: "RawDeployment", true: "Standard"}[f.running(digest) > 0]
		output, _ := f.cluster.Try("", append([]string{"annotate", "--overwrite", "inferenceservice/llama", mode + "=" + value}, flags...)...)
		return output
	}

	// Without the rule, the upgrade goes through and the operator is locked out.
	f.rollOut("v1.1.0")
	f.eventually("admission refuses the new operator", func() bool {
		return strings.Contains(reconcile("--dry-run=server"), "deploymentMode cannot be changed")
	})
	f.rollOut("rollback")

	f.environment("", "changedValues:\n  - {component: proxy, since: v1.1.0, apiVersion: serving.kserve.io/v1beta1, kind: InferenceService, annotation: "+mode+
		", value: RawDeployment, becomes: Standard, because: The webhook refuses the new name.}")
	f.cluster.Grant("rbac-checks.yaml")
	finding := f.check(3, "v1.1.0").Findings[0]
	testkit.Equal(t, "the objects", finding.Objects, []string{f.cluster.Name + "/llama"})
	f.startRollout("v1.1.0").exits(3, "The webhook refuses the new name.", "/llama")
	contains(t, reconcile(), "annotated")

	f.cluster.Kubectl("delete", "inferenceservice/llama")
	f.cluster.Apply(service("llama", "Standard"))
	f.rollOut("v1.1.0")
	contains(t, reconcile(), "annotated")
	f.startRollout("rollback").exits(3, "Standard", "/fresh")
}

func TestRolloutTriesItsWritesFirst(t *testing.T) {
	f := newFleet(t, 2, "")
	f.refuseUpdates("", "configmaps", "false", "the configuration is frozen")
	f.eventually("the policy is in force", func() bool {
		_, err := f.cluster.Try("", "label", "configmap", kubekit.ConfigMapName, "a=b", "--dry-run=server")
		return err != nil
	})
	f.ship("v1.1.0", "mesh")
	before := f.versions()
	f.startRollout("v1.1.0").exits(3, "nothing was changed", "A dry run was refused", "the configuration is frozen")
	testkit.Equal(t, "writes", f.versions(), before)
}

func TestRolloutOfWhatStartsTooEarly(t *testing.T) {
	f := newPlainFleet(t)
	// The adapter stands for odh-model-controller, and the proxy for the authorisation that it needs.
	const gate = "needs: [proxy]\ngates: [{crd: authconfigs.authorino.kuadrant.io, readAtStart: true}, {deployment: authorisation}]\n"
	install := func() {
		f.cluster.Apply(crd("authconfigs", "authorino.kuadrant.io", "v1", "AuthConfig"))
		f.cluster.Kubectl("wait", "--for=condition=Established", "crd/authconfigs.authorino.kuadrant.io")
	}
	// blind reports whether the controller's pod started before the CRD was there, and so will never see it.
	blind := func() bool {
		installed := f.cluster.Kubectl("get", "crd/authconfigs.authorino.kuadrant.io", "-o", "jsonpath={.metadata.creationTimestamp}")
		return f.cluster.Kubectl("get", "pods", "-l", "app=a-controller", "-o", "jsonpath={.items[0].metadata.creationTimestamp}") <= installed
	}
	f.deploy("a-controller", "adapter", 1, "")
	f.deploy("authorisation", "proxy", 1, "")
	f.cluster.Settle(2)
	f.release("v1.0.1")
	f.change("proxy", "2")
	f.ship("v1.1.0", "adapter")
	f.cluster.Reset()

	// Without the rule it goes first, and misses what arrives a moment later.
	f.rollOut("v1.1.0")
	install()
	testkit.Equal(t, "the order, and whether it is blind", fmt.Sprint(f.restarted(), blind()), fmt.Sprint("a-controller authorisation", true))

	// With it, the same release restarts it once.
	f.cluster.Grant("rbac-checks.yaml")
	f.set("adapter", gate)
	f.cluster.Reset()
	contains(t, f.run(inProd("impact", "v1.1.0")...), "1 pod to restart", "read only at their start")
	f.rollOut("v1.1.0")
	f.rollOut("v1.1.0")
	testkit.Equal(t, "new pods, and whether it is blind", fmt.Sprint(f.cluster.Meter().Made, blind()), "[a-controller] false")

	// And an upgrade waits for the prerequisite.
	f.cluster.Kubectl("delete", "crd/authconfigs.authorino.kuadrant.io")
	f.change("proxy", "3")
	f.ship("v1.2.0", "adapter")
	f.cluster.Reset()
	contains(t, fmt.Sprint(f.check(0, "v1.2.0").Findings), "adapter will be held until the CustomResourceDefinition authconfigs.authorino.kuadrant.io is Established")
	p := f.startRollout("v1.2.0")
	p.says("Waiting until the CustomResourceDefinition")
	testkit.Equal(t, "restarted and held", []string{f.restarted(), f.paused()}, []string{"authorisation", "a-controller"})
	install()
	p.exits(0)
	testkit.Equal(t, "new pods, and whether it is blind", fmt.Sprint(f.cluster.Meter().Made, blind()), "[authorisation a-controller] false")
}
