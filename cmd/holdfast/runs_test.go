package main

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/release"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/testkit/fakehub"
	semver "github.com/holdfast-release/holdfast/internal/version"
)

const onPushBuilds = "on: push\njobs: {image: {steps: [{run: docker buildx build --push .}]}}\n"

// newIdleHosted has no lead, no CI that runs by itself, and no patience.
func newIdleHosted(t *testing.T) *hosted {
	h := newHosted(t)
	h.extra = map[string]string{
		"proxy":   "publish: {timeout: 1ms}",
		"adapter": "publish: {via: dispatch, workflow: build.yml, timeout: 1ms}",
	}
	h.configure()
	h.hub.Change(func(s *fakehub.Settings) { s.Build = nil })
	return h
}

func TestAWrongGuessOfTheWorkflowDoesNotUseTheVersionUp(t *testing.T) {
	t.Parallel()
	h := newIdleHosted(t)
	commit := h.repos["proxy"].Commit("Change", testkit.Files{
		"app":                         "2",
		".github/workflows/site.yml":  "on: push\njobs: {site: {steps: [{run: make deploy}]}}\n",
		".github/workflows/image.yml": "on: create\njobs: {image: {steps: [{run: ./ci.sh}]}}\n",
	})
	contains(t, h.run("plan", "v1.1.0"), "It is a guess that site.yml must succeed")
	h.start("release", "v1.1.0", "--yes").exits(1, "CI did not push")
	h.registry.Push("org/proxy:v1.1.0", "2")
	h.hub.AddRun("org/proxy", "site.yml", "v1.1.0", "failure")
	h.start("retry", "v1.1.0").exits(1, `set publish.workflow, then run "holdfast replan v1.1.0"`)

	h.repos["proxy"].Commit("Later", testkit.Files{"app": "3"})
	h.set("proxy", "publish: {timeout: 1ms, workflow: image.yml}")
	h.start("replan", "v1.1.0", "--yes").exits(1, "CI did not start a run of image.yml")
	h.hub.AddRunOn("create", "org/proxy", "image.yml", "v1.1.0", "success")
	view := decode[release.View](h.cli, "retry", "v1.1.0")
	testkit.Equal(t, "the commit", component(t, view.Plan, "proxy").Commit, commit)
}

func TestAnOlderBinarysReleaseIsJudgedByItsRun(t *testing.T) {
	t.Parallel()
	h := newIdleHosted(t)
	database := testkit.DatabaseURL(t)
	h.cli = h.with("HOLDFAST_DATABASE_URL=" + database)
	h.repos["proxy"].Commit("Change", testkit.Files{"app": "2", ".github/workflows/image.yml": onPushBuilds})
	h.start("release", "v1.1.0", "--yes").exits(1, "CI did not push")
	ageRelease(t, database, "v1.1.0")
	h.registry.Push("org/proxy:v1.1.0", "2")
	h.hub.AddRun("org/proxy", "image.yml", "v1.1.0", "failure")
	h.start("retry", "v1.1.0").exits(1, "the image that it pushed does not count")
	h.hub.AddRun("org/proxy", "image.yml", "v1.1.0", "success")
	h.run("retry", "v1.1.0")
}

// ageRelease makes a release as a binary without frozen targets stored it.
func ageRelease(t *testing.T, database, name string) {
	t.Helper()
	records, err := store.Open(t.Context(), database, t.TempDir())
	testkit.NoError(t, err)
	defer func() { testkit.NoError(t, records.Close()) }()
	v, err := semver.Parse(name)
	testkit.NoError(t, err)
	r, err := records.Release(t.Context(), "product", v)
	testkit.NoError(t, err)
	r.Plan.Targets = nil
	for i := range r.Plan.Components {
		r.Plan.Components[i].Workflows = nil
	}
	r.Frozen = false
	r.Replanned = true
	testkit.NoError(t, records.SaveRelease(t.Context(), r))
}

func TestAnImageThatNoDispatchBuiltIsCalledThat(t *testing.T) {
	t.Parallel()
	h := newIdleHosted(t)
	h.repos["adapter"].Git("tag", "v1.1.0", h.repos["adapter"].Commit("Change", testkit.Files{"app": "2"}))
	promised := h.plan("v1.1.0").ID
	h.registry.Push("org/adapter:v1.1.0", "from a laptop")
	shown := h.run("plan", "v1.1.0")
	contains(t, shown, "is there already, and is taken as it is")
	testkit.Equal(t, "the plan names a builder", strings.Contains(shown, "Built by"), false)
	h.start("release", "v1.1.0", "--yes", "--plan", promised).exits(3, "no longer holds")
	contains(t, decode[release.View](h.cli, "release", "v1.1.0", "--yes").Steps[0].Detail, "taken as it was")

	h.repos["adapter"].Commit("Change", testkit.Files{"app": "3"})
	h.hub.Change(func(s *fakehub.Settings) {
		s.Build = func(_, _, tag string, _ map[string]string) string {
			h.registry.Push("org/adapter:"+tag, "from another workflow")
			return "success"
		}
	})
	h.start("release", "v1.2.0", "--yes").exits(3, "though no run of build.yml was started for it")
	h.hub.AddRunOn("workflow_dispatch", "org/adapter", "build.yml", "v1.2.0", "success")
	h.run("retry", "v1.2.0")
}

func TestOneRunMayBuildTwoComponentsWithTheSameInputs(t *testing.T) {
	t.Parallel()
	h := newIdleHosted(t)
	h.repos["proxy"], h.urls["proxy"] = h.repos["adapter"], h.urls["adapter"]
	const publish = "publish: {via: dispatch, workflow: build.yml}"
	h.extra = map[string]string{"adapter": publish, "proxy": publish}
	h.configure()
	h.hub.Change(func(s *fakehub.Settings) {
		s.Build = func(_, event, tag string, _ map[string]string) string {
			if event != "push" {
				h.registry.Push("org/adapter:"+tag, "2")
				h.registry.Push("org/proxy:"+tag, "2")
			}
			return "success"
		}
	})
	h.repos["adapter"].Commit("Change", testkit.Files{"app": "2"})
	h.run("release", "v1.1.0", "--yes")
}

func TestTheIDOfChangesIsThatOfThePlan(t *testing.T) {
	t.Parallel()
	h := newHosted(t)
	h.set("", writeBack+"\naliasUnchanged: final")
	h.repos["proxy"].Commit("Change", testkit.Files{"app": "2", ".github/workflows/build.yml": onPushBuilds})
	changes := decode[plan.Plan](h.cli, "changes")
	testkit.Equal(t, "the id", changes.ID, h.plan(changes.Version).ID)

	h.consumer("deploy", "via: commit")
	h.start("release", changes.Version, "--yes", "--plan", changes.ID).exits(3, "no longer holds")
	h.run("release", changes.Version, "--yes", "--no-wait", "--plan", decode[plan.Plan](h.cli, "changes").ID)
}

func TestAForcePushOfACommitThatWasNamedByItself(t *testing.T) {
	t.Parallel()
	p := newProduct(t, plan.ViaTag)
	commit := p.repos["proxy"].Commit("Change", testkit.Files{"app": "2"})
	p.run("release", "v1.1.0", "--yes", "--no-wait", "--ref", "proxy="+commit)
	p.repos["proxy"].Git("update-ref", "refs/heads/main", "v1.0.0^{}")
	p.start("release", "v1.1.0", "--yes").exits(3, commit+" is no longer on any branch or tag")
}
