//go:build e2e

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/doctor"
	"github.com/holdfast-release/holdfast/internal/manifests"
	"github.com/holdfast-release/holdfast/internal/rollout"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/testkit/kubekit"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// installFiles is a kubebuilder project's config folder, whose CRD has some fields and whose role has some verbs.
func installFiles(fields, verbs string) testkit.Files {
	return testkit.Files{
		"config/kustomization.yaml": `
namePrefix: shop-
commonLabels: {app: shop}
resources: [objects.yaml, role.yaml]
patches: [{path: patch.yaml}]
`,
		"config/role.yaml": roleManifest("manager", verbs),
		"config/patch.yaml": `
apiVersion: v1
kind: Service
metadata: {name: hooks, namespace: system}
spec: {sessionAffinity: ClientIP}
`,
		"config/objects.yaml": fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: carts.shop.example.com, creationTimestamp: null}
spec:
  group: shop.example.com
  scope: Namespaced
  names: {kind: Cart, plural: carts}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns: [{name: Age, type: date, jsonPath: .metadata.creationTimestamp, priority: 0}]
      schema: {openAPIV3Schema: {type: object, nullable: false, properties: {%s}}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: manager, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: manager}
subjects: [{kind: ServiceAccount, name: manager, namespace: system}]
---
apiVersion: v1
kind: Service
metadata: {name: hooks, namespace: system}
spec: {selector: {role: manager}, ports: [{port: 443}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: carts}
webhooks:
  - name: carts.shop.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {caBundle: Cg==, service: {name: hooks, namespace: system}}
    rules: [{apiGroups: [shop.example.com], apiVersions: [v1], operations: [CREATE], resources: [carts]}]
`, fields),
	}
}

// install applies such a folder with kustomize, in the fleet's namespace.
func (f *fleet) install(files testkit.Files) {
	for name, text := range files {
		f.write(name, text)
	}
	f.write("config/kustomization.yaml", files["config/kustomization.yaml"]+"namespace: "+f.cluster.Name)
	f.cluster.Kubectl("apply", "--kustomize", f.dir+"/config")
	f.cluster.Kubectl("wait", "--for=condition=Established", "crd/carts.shop.example.com")
}

func manifestFinding(t *testing.T, findings compat.Findings) compat.Finding {
	t.Helper()
	at := slices.IndexFunc(findings, func(f compat.Finding) bool { return f.Rule == manifests.Rule })
	if at < 0 {
		t.Fatalf("no finding is about manifests: %v", findings)
	}
	return findings[at]
}

func TestRolloutWaitsForManifests(t *testing.T) {
	f := newFleet(t, 2, "")
	const key = "manifests: [{component: mesh, paths: [config], namePrefix: shop-}]"
	const waiting = "Waiting until the cluster has the install manifests"
	f.environment("", key)
	files := installFiles("size: {type: integer}", "get, delete")
	f.repos["mesh"].Commit("Add the manifests", files)
	digest := f.ship("v1.1.0", "mesh")

	contains(t, manifestFinding(t, f.check(3, "v1.1.0").Findings).String(), "Role shop-manager (may not be read)")
	examine(f.cli, "manifests-read", doctor.Failed, "get roles.rbac.authorization.k8s.io shop-manager")
	f.cluster.Grant("rbac-manifests.yaml")
	f.eventually("the rights hold", func() bool { return f.start("doctor").Wait() == nil })
	contains(t, manifestFinding(t, f.impact("v1.1.0").Findings).String(), "carts.shop.example.com (absent)", "org/mesh")

	// It waits without a write, and both ways back are open.
	before := f.versions()
	for verb, state := range map[string]waves.State{"abort": waves.Aborted, "rollback --yes": waves.Completed} {
		p := f.startRollout("v1.1.0")
		p.says(waiting)
		view := decode[rollout.View](f.cli, inProd(strings.Fields("rollout "+verb)...)...)
		testkit.Equal(t, verb, view.State, state)
		p.exits(3)
	}
	p := f.startRollout("v1.1.0")
	p.says(waiting)
	testkit.Equal(t, "what was written", f.versions(), before)
	f.install(files)
	p.exits(0)
	testkit.Equal(t, "the pods that have the release", f.running(digest), 4)
	testkit.Equal(t, "once installed", manifestFinding(t, f.check(0, "v1.1.0").Findings).Severity, compat.Info)

	// This release has no new image, and only takes things away.
	f.repos["mesh"].Commit("Narrow the manifests", installFiles("", "get"))
	f.release("v1.2.0")
	f.environment("timeout: 2s", key)
	for _, args := range [][]string{{"rollout", "v1.2.0", "--yes"}, {"rollout", "resume"}} {
		p = f.start(inProd(args...)...).exits(1, "halted before writing anything: timed out", "prod --override manifests:")
		said := p.stdout.String() + p.stderr.String()
		contains(t, said, "still grants delete pods", "differs at spec.versions[v1].schema")
		testkit.Equal(t, "how often the finding is shown", strings.Count(said, "The cluster lacks install manifests"), 1)
	}
	contains(t, f.run("audit"), "still grants delete pods")
	f.startRollout("v1.2.0", "--override", "manifests:00000000", "--reason", "Stale").exits(3, "has changed")
	f.rollOut("v1.2.0", "--override", manifestFinding(t, f.check(3, "v1.2.0").Findings).ID, "--reason", "Next week")
	contains(t, f.run("audit"), "rollout.override", "Next week")
	testkit.Equal(t, "asked again", f.rollOut("v1.2.0").Reason, "Next week")

	// What is still lacking is only a warning now. A rollback warns too, and does not wait.
	f.environment("", key)
	f.ship("v1.3.0", "adapter")
	testkit.Equal(t, "afterwards", manifestFinding(t, f.rollOut("v1.3.0").Findings).Severity, compat.Warning)
	files = installFiles("colour: {type: string}", "get")
	f.repos["mesh"].Commit("Add a field", files)
	f.ship("v1.4.0", "adapter")
	view := f.rollOut("v1.4.0", "--override", "manifests", "--reason", "Not used yet")
	testkit.Equal(t, "overridden at the start", manifestFinding(t, view.Findings).Overridden, true)
	contains(t, manifestFinding(t, f.rollOut("rollback").Findings).Message, "A rollback does not wait")

	// CI may start it and not override it. A manager does that on the rollout's page.
	s := f.serve()
	ci := s.as(f.cli, "job", "ci")
	contains(t, ci.signedIn().open(200, "~/environments/prod/impact?version=v1.4.0"), "will wait", "Start the rollout")
	view = decode[rollout.View](ci.remote(), inProd("rollout", "v1.4.0", "--yes", "--no-wait")...)
	override := `{"version": "v1.4.0", "override": ["manifests"], "reason": "Hurry"}`
	ci.expect(403, "POST /api/v1/projects/product/environments/prod/rollouts", override)
	manager := s.as(f.cli, "ann", "manager").signedIn()
	id := manifestFinding(t, view.Findings).ID
	contains(t, manager.open(200, fmt.Sprint("~/rollouts/", view.ID)), "Go on without them", id, "has written nothing")
	manager.submit(200, fmt.Sprint("~/environments/prod/resume?rollout=", view.ID), "override", id, "reason", "Agreed")
	contains(t, ci.remote().run(inProd("rollout", "status", "--follow")...), "completed", "ann has overridden")
}

func TestRolloutChecksAgainAfterItsWait(t *testing.T) {
	f := newPlainFleet(t)
	f.environment("", "manifests: [{component: proxy, paths: [account.yaml]}]")
	f.cluster.Grant("rbac-manifests.yaml")
	f.deploy("early", "proxy", 1, "")
	f.cluster.Settle(1)
	const account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: proxy}}"
	f.repos["proxy"].Commit("Add an account", testkit.Files{"account.yaml": account})
	digest := f.ship("v1.1.0", "proxy")
	p := f.startRollout("v1.1.0")
	p.says("Waiting until the cluster has the install manifests")

	mirror := testkit.NewRegistry(t)
	f.cluster.Apply(kubekit.Deployment("late", 1, "", fmt.Sprintf("{name: app, image: '%s/org/proxy:v1.0.0'}", mirror.Host())))
	f.cluster.Settle(2)
	f.cluster.Apply(account)
	p.exits(1, "halted before writing anything", "does not have "+digest, "[mirror]")

	mirror.Copy(f.registry, "org/proxy:v1.1.0", "org/proxy:v1.1.0")
	f.run(inProd("rollout", "resume")...)
	testkit.Equal(t, "the pods that have the release", f.running(digest), 2)
}
