package main

import (
	"fmt"
	"testing"

	"github.com/holdfast-release/holdfast/internal/doctor"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

const meshManifests = "manifests: [{component: mesh, paths: [config]}]\n"

func roleManifest(name, verbs string) string {
	return fmt.Sprintf("apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: %s}\n"+
		"rules: [{apiGroups: [''], resources: [pods], verbs: [%s]}]\n", name, verbs)
}

func TestManifestsInPlansAndNotes(t *testing.T) {
	t.Parallel()
	p := newProduct(t, plan.ViaPromote)
	commit := func(roles string) { p.repos["mesh"].Commit("Change roles", testkit.Files{"config/roles.yaml": roles}) }
	summary := func(args ...string) string { return p.plan(args...).Manifests[0].Summary() }
	commit(roleManifest("reader", "get") + "---\n" + roleManifest("old", "get"))
	p.release("v1.0.1")

	// The key comes after that release, and the image is reused throughout.
	p.set("", meshManifests)
	testkit.Equal(t, "nothing yet", summary("v1.1.0"), "no change since v1.0.1")
	commit(roleManifest("reader", "get, list") + "---\n" + roleManifest("writer", "update"))
	testkit.Equal(t, "the image", component(t, p.plan("v1.1.0"), "mesh").Action, plan.Reuse)
	const counts = "1 added, 1 changed, 1 removed since v1.0.1"
	contains(t, p.run("plan", "v1.1.0"), "Install manifests of mesh: "+counts, "removed  Role old")
	p.release("v1.1.0-rc1")

	commit("# A licence.\n" + roleManifest("writer", "update") + "---\n" + roleManifest("reader", "list, get"))
	testkit.Equal(t, "after the candidate", summary("v1.1.0"), "no change since v1.1.0-rc1")
	p.release("v1.1.0")
	contains(t, p.run("notes", "v1.1.0"), "### Install manifests", counts, "- Role writer: added, in config/roles.yaml")
	examine(p.cli, "manifests", doctor.OK, "2 in all")

	commit("rules: [")
	contains(t, p.run("plan", "v1.2.0"), "could not all be compared", "Not compared: config/roles.yaml cannot be read")
	examine(p.cli, "manifests", doctor.Failed, "config/roles.yaml cannot be read")
	v := p.serve().as(p.cli, "ann", "manager").signedIn()
	contains(t, v.open(200, "~/preview?version=v1.2.0"), "Install manifests of mesh", "roles.yaml cannot be read")
	contains(t, v.open(200, "~/releases/v1.1.0-rc1"), "<code>Role writer</code> added")
}

func TestManifestsOfImportedReleases(t *testing.T) {
	t.Parallel()
	p := newProduct(t, plan.ViaPromote)
	mesh := p.repos["mesh"]
	commit := mesh.Commit("Add a role", testkit.Files{"config/role.yaml": roleManifest("reader", "get")})
	mesh.Git("tag", "v1.1.0", commit)
	p.registry.Push("org/mesh:v1.1.0", "1")
	p.write("listing.yaml", "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: other, namespace: prod}\n"+
		"spec: {selector: {}, template: {spec: {containers: [{name: app, image: other}]}}}")
	p.set("", meshManifests+"environments: [{name: prod, listing: listing.yaml, namespaces: [prod]}]")
	p.run("import")
	testkit.Equal(t, "the plan", p.plan("v1.2.0").Manifests[0].Summary(), "no change since v1.1.0")

	contains(t, p.run("impact", "v1.1.0", "--env", "prod"), "a listing does not show", "[manifests]", "Role reader")
	report := p.start("check", "v1.0.0", "--env", "prod").exits(3).stdout.String()
	contains(t, report, "manifests of v1.0.0 cannot all be read", "config matches no file")
}

func TestAPlanSaysThatTheWriteBackEditsManifests(t *testing.T) {
	t.Parallel()
	p := newProduct(t, plan.ViaPromote)
	p.extra["mesh"] = "lead: true"
	p.repos["mesh"].Commit("Add the manifests", testkit.Files{
		"config/role.yaml": roleManifest("reader", "get"),
		"config/images.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: images}\n" +
			"data:\n  proxy: " + p.image("proxy") + ":v1.0.0\n",
	})
	p.release("v1.0.1")
	p.set("", meshManifests+"writeBack: {via: commit, files: [{path: config/images.yaml}]}")
	p.change("proxy", "2")
	testkit.Equal(t, "the files", p.plan("v1.1.0").Manifests[0].WrittenBack, []string{"config/images.yaml"})
	contains(t, p.run("plan", "v1.1.0"), "no change since v1.0.1 so far, but the write-back edits config/images.yaml")
	p.release("v1.1.0")
	contains(t, p.run("notes", "v1.1.0"), "1 changed since v1.0.1.")

	p.change("adapter", "2")
	testkit.Equal(t, "with nothing to edit", p.plan("v1.2.0").Manifests[0].Summary(), "no change since v1.1.0")
}
