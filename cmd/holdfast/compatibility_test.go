package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/server"
)

func TestRulesAndEvidenceDecideWhatIsReleased(t *testing.T) {
	t.Parallel()
	p := newProduct(t, plan.ViaPromote)
	p.release("v1.0.1")
	p.set("", "requiredTests: [{name: e2e}]\ncompatibility:\n  - {component: mesh, versions: '>=1.1.0', requires: {proxy: '>=1.1.0'}, because: It passes a new flag.}\n")
	p.change("mesh", "2")
	p.registry.Requests()
	p.git.Requests()
	p.start("release", "v1.1.0-rc1", "--yes").exits(3, "nothing was written", "mesh v1.1.0-rc1 requires proxy >=1.1.0, but is with proxy v1.0.0. It passes a new flag.")
	p.wroteNothing()

	p.change("proxy", "2")
	p.release("v1.1.0-rc1")
	p.start("release", "v1.1.0", "--yes").exits(3, "The test e2e is required, and has no result for these images.")
	p.run("evidence", "add", "e2e", "passed", "--release", "v1.1.0-rc1", "--component", "mesh,proxy")
	p.run("evidence", "add", "e2e", "failed", "--release", "v1.1.0-rc1", "--url", "https://ci.example/1")
	p.start("release", "v1.1.0", "--yes").exits(3, "The test e2e failed on these images. https://ci.example/1")
	p.run("evidence", "add", "e2e", "passed", "--release", "v1.1.0-rc1")
	p.release("v1.1.0")
	p.release("v1.1.1") // The same digests need no new run.
	p.change("proxy", "3")
	p.start("release", "v1.2.0", "--yes").exits(3, "has no result")
	p.release("v1.2.0-rc1")
	p.run("evidence", "add", "load", "failed", "--release", "v1.0.1", "--component", "mesh", "--digest", "proxy="+p.registry.Digest("org/proxy:v1.2.0-rc1"))

	var rows []string
	for _, cells := range decode[server.List[compat.Grid]](p.cli, "compatibility", "mesh", "proxy").Items[0].Cells {
		for _, cell := range cells {
			rows = append(rows, fmt.Sprint(cell.A.Version, " ", cell.B.Version, " ", cell.Status))
		}
	}
	testkit.Equal(t, "the grid", rows, []string{
		"v1.1.0-rc1 v1.2.0-rc1 shipped", "v1.1.0-rc1 v1.1.0-rc1 tested", "v1.1.0-rc1 v1.0.0 forbidden",
		"v1.0.0 v1.2.0-rc1 failed", "v1.0.0 v1.1.0-rc1 unknown", "v1.0.0 v1.0.0 shipped",
	})
	contains(t, p.run("check", "--with", "mesh=v1.5.0,proxy=v1.4.0"), "allowed", "Nothing stands in the way.")
	contains(t, p.start("check", "v1.1.0", "--with", "proxy=v1.0.0").exits(3).stdout.String(), "forbidden", "It passes a new flag.")
	p.start("check", "--with", "prox=v1.0.0").exits(2, `no component "prox"`)
	p.start("evidence", "add", "e2e", "passed", "--digest", "mesh=latest").exits(2, "is not a digest")
	p.start("evidence", "add", "e2e", "passed").exits(2, "name a release, or give digests")
}

func TestCheckGivesTheWayForAnEnvironment(t *testing.T) {
	t.Parallel()
	p := newProduct(t, plan.ViaPromote)
	p.release("v1.0.1")
	for _, version := range []string{"v1.1.0", "v2.0.0"} {
		p.change("mesh", version)
		p.change("proxy", version)
		p.release(version)
	}
	var listing string
	for _, name := range []string{"mesh", "proxy"} {
		listing += fmt.Sprintf("---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {template: {spec: {containers: [{name: app, image: '%s:v1.0.0'}]}}}}\n", name, p.image(name))
	}
	p.write("listing.yaml", listing)
	p.set("", `environments:
  - {name: upstream, listing: listing.yaml, namespaces: [ns], provides: [new-api]}
  - {name: vendor, listing: listing.yaml, namespaces: [ns]}
upgrades:
  - {from: '<1.1', to: '>=2', via: 1.1.x, because: It migrates the store.}
  - {from: '>=1.1', to: '<1.1', because: The store cannot be read again.}
requiredTests: [{name: smoke, before: rollout, components: [mesh]}]
compatibility:
  - {component: mesh, versions: '>=1.1', requires: {proxy: '>=1.1'}, requiresCapabilities: [new-api]}
`)
	check := func(code int, version, environment string) string {
		return p.start("check", version, "--env", environment).exits(code).stdout.String()
	}
	contains(t, check(3, "v2.0.0", "upstream"), "The way there: v1.0.1 -> v1.1.0 -> v2.0.0", "It migrates the store.", "The test smoke is required")
	p.run("evidence", "add", "smoke", "passed", "--release", "v1.1.0", "--component", "mesh")
	contains(t, check(3, "v1.1.0", "upstream"), "error: From wave 1, when mesh changes: mesh v1.1.0 requires proxy >=1.1, but is with proxy v1.0.0.")
	p.set("mesh", "needs: [proxy]")
	contains(t, check(0, "v1.1.0", "upstream"), "warning: This could not simply be rolled back", "The store cannot be read again.")
	contains(t, check(3, "v1.1.0", "vendor"), "requires new-api, which nothing here provides")
	p.start("rollout", "v1.1.0", "--env", "upstream", "--yes").exits(3, "is a sample")
	p.start("impact", "v1.1.0", "--env", "prod").exits(2, "it has upstream, vendor")
	p.run("withdraw", "v1.1.0", "--reason", "It leaks.")
	contains(t, check(3, "v1.1.0", "upstream"), "v1.1.0 has been withdrawn.")
}

func TestNeedsOrdersPublishing(t *testing.T) {
	t.Parallel()
	p := newProduct(t, plan.ViaTag)
	p.set("mesh", "needs: [adapter]")
	p.set("adapter", "needs: [proxy]") // Unchanged, but it still passes the need on.
	p.change("mesh", "2")
	p.change("proxy", "2")
	release := p.start("release", "v1.1.0", "--yes")
	release.says("It needs proxy")
	tagged := func(name string) func() bool {
		return func() bool { return strings.Contains(p.repos[name].Tags(), "v1.1.0") }
	}
	testkit.Eventually(t, "proxy is tagged", tagged("proxy"))
	testkit.Equal(t, "mesh is tagged before the image that it needs is there", tagged("mesh")(), false)
	p.registry.Push("org/proxy:v1.1.0", "2")
	testkit.Eventually(t, "mesh is tagged", tagged("mesh"))
	p.registry.Push("org/mesh:v1.1.0", "2")
	release.exits(0)
}
