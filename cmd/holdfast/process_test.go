package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/release"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/testkit/fakehub"
)

// hosted is a product on GitHub, with a controller as its lead. CI builds each tag, and the adapter's by dispatch.
type hosted struct {
	*product
	hub *fakehub.Hub
}

const writeBack = `lines: [{name: "1.0"}]
writeBack:
  files:
    - path: config/defaults.yaml
    - path: config/kustomization.yaml
    - {path: install.sh, patterns: ["RELEASE={{version}}"]}
`

func newHosted(t testing.TB) *hosted {
	hub := fakehub.New(t)
	h := &hosted{product: newProductOn(t, plan.ViaTag, hub.GitServer), hub: hub}
	h.write("app.pem", fakehub.AppKey())
	h.top = fmt.Sprintf("github: {url: %q, app: {id: %d, privateKeyFile: app.pem}}\n", hub.URL, fakehub.AppID)
	h.extra[""], h.extra["controller"] = writeBack, "lead: true"
	h.extra["adapter"] = `publish: {via: dispatch, workflow: build.yml, inputs: {tag: "{{.Version}}"}}`
	h.add("controller")
	h.repos["controller"].Commit("Configure", testkit.Files{
		"Dockerfile": dockerfile + "COPY config/defaults.yaml /\n",
		"config/defaults.yaml": fmt.Sprintf("modelMeshImage:\n  name: %s\n  tag: v1.0.0\nstorageHelperImage:\n  name: %s\n  tag: v1.0.0\nrestProxy:\n  image:\n    name: %s\n    tag: v1.0.0\n",
			h.image("mesh"), h.image("adapter"), h.image("proxy")),
		"config/kustomization.yaml": "images:\n  - name: " + h.image("controller") + "\n    newTag: v1.0.0\n",
		"install.sh":                testkit.Executable + "RELEASE=v1.0.0\n",
	})
	h.repos["controller"].Git("tag", "-a", "-m", "annotated", "v1.0.0")
	h.registry.Push("org/controller:v1.0.0", "1")
	for _, repo := range h.repos {
		repo.Git("branch", "release-1.0")
	}
	hub.Change(func(s *fakehub.Settings) { s.Build = h.buildTag })
	h.cli = h.with("HOLDFAST_GIT_TOKEN=")
	return h
}

func (h *hosted) buildTag(repo, event, tag string, inputs map[string]string) string {
	name := strings.TrimPrefix(repo, "org/")
	if name == "adapter" && event == "push" {
		return "skipped"
	}
	if name == "adapter" {
		tag = inputs["tag"]
	}
	h.registry.Push(repo+":"+tag, h.repos[name].Git("show", tag+":app"))
	return "success"
}

// merging merges the controller's pull requests for as long as a command runs.
func (h *hosted) merging(args ...string) *process {
	p, done := h.start(args...), make(chan struct{})
	go func() {
		defer close(done)
		_ = p.Wait()
	}()
	for {
		select {
		case <-done:
			return p
		case <-time.After(20 * time.Millisecond):
			h.hub.MergeAll("org/controller")
		}
	}
}

func (h *hosted) releaseMerging(args ...string) {
	h.t.Helper()
	for try := 1; ; try++ {
		p := h.merging(append([]string{"release", "--yes"}, args...)...)
		if p.ProcessState.Success() {
			return
		}
		// A failure of GitHub before the plan is frozen ends the command, and the user runs it again.
		if try == 3 || !strings.Contains(p.stderr.String(), "GitHub answered 50") {
			h.t.Fatalf("%v: %s", args, &p.stderr)
		}
	}
}

// playProcess makes two candidates, the final, and a hotfix on the older line, and checks all that they leave behind.
func (h *hosted) playProcess(before func()) {
	t, controller := h.t, h.repos["controller"]
	h.repos["proxy"].Commit("Limit requests, thanks @octocat <img src=x> (#7)", testkit.Files{"app": "2"})
	h.repos["mesh"].Commit("Explain eviction (#3)", testkit.Files{"README.md": "2"})
	before()
	h.releaseMerging("v1.1.0-rc0")
	h.repos["adapter"].Commit("Merge pull request #9 from someone/retry\n\nRetry a failed load", testkit.Files{"app": "2"})
	before()
	h.releaseMerging("v1.1.0-rc1")
	h.repos["mesh"].Commit("Too late for the release", testkit.Files{"app": "2"})
	controller.Commit("Too late as well", testkit.Files{"app": "2"})
	before()
	h.releaseMerging("v1.1.0", "--from", "v1.1.0-rc1")
	h.repos["mesh"].CommitOn("release-1.0", "Fix a leak (#11)", testkit.Files{"app": "1 fixed"})
	before()
	h.releaseMerging("v1.0.1")

	both := func(tags string) string { return "v1.0.0 " + tags + " | v1.0.0 " + tags }
	testkit.Equal(t, "tags", h.tags(), map[string]string{
		"mesh": both("v1.0.1"), "adapter": both("v1.1.0-rc1"), "proxy": both("v1.1.0-rc0"), "controller": both("v1.0.1 v1.1.0 v1.1.0-rc0 v1.1.0-rc1"),
	})
	var made []string
	records := h.hub.Records("org/controller")
	for i, pull := range records.Pulls {
		release := records.Releases[min(i, len(records.Releases)-1)]
		made = append(made, fmt.Sprintf("%s to %s; %s prerelease=%t latest=%s", pull.Title, pull.Base.Ref, release.Tag, release.Prerelease, release.Latest))
	}
	testkit.Equal(t, "pull requests and releases", made, []string{
		"Release product v1.1.0-rc0 to main; v1.1.0-rc0 prerelease=true latest=false",
		"Release product v1.1.0-rc1 to main; v1.1.0-rc1 prerelease=true latest=false",
		"Release product v1.1.0 to main; v1.1.0 prerelease=false latest=true",
		"Release product v1.0.1 to release-1.0; v1.0.1 prerelease=false latest=false",
	})
	testkit.Equal(t, "releases, and the adapter's runs", []int{len(records.Releases), len(h.hub.Records("org/adapter").Runs)}, []int{4, 2})
	testkit.Equal(t, "the lead is tagged on the merge", controller.Git("rev-parse", "v1.1.0-rc1"), records.Pulls[1].Merge)
	testkit.Equal(t, "rc1's write-back", changedLines(t, controller.Git("show", "v1.1.0-rc0:config/defaults.yaml"), controller.Git("show", "v1.1.0-rc1:config/defaults.yaml")), []string{"tag: v1.1.0-rc1"})
	testkit.Equal(t, "the final, against its candidate", controller.Git("diff", "--name-only", "v1.1.0-rc1", "v1.1.0"), "config/kustomization.yaml\ninstall.sh")
	contains(t, controller.Git("ls-tree", "v1.1.0", "install.sh"), "100755")
	testkit.Equal(t, "the final's sidecars", h.run("matrix", "-o", "modelmesh"), h.run("matrix", "v1.1.0-rc1", "-o", "modelmesh"))

	final, hotfix := records.Releases[2].Body, records.Releases[3].Body
	contains(t, final, "- Limit requests, thanks `@octocat` \\<img src=x\\> ([#7]("+h.hub.URL+"/org/proxy/pull/7))", "- Retry a failed load ([#9]", "/org/mesh:v1.0.0` | kept", "- Explain eviction")
	contains(t, records.Releases[1].Body, "Changes since v1.1.0-rc0", "/org/proxy:v1.1.0-rc0` | kept")
	contains(t, hotfix, "- Fix a leak ([#11]", "/org/proxy:v1.0.0` | kept")
	if strings.Contains(final, "Too late") || strings.Contains(records.Releases[1].Body, "\n- Limit") || strings.Contains(records.Releases[1].Body, "\n- Explain") {
		t.Errorf("the notes list too much:\n%s\n%s", final, records.Releases[1].Body)
	}
}

func TestReleaseProcess(t *testing.T) {
	t.Parallel()
	h := newHosted(t)
	h.playProcess(func() {})
	testkit.Equal(t, "the default", decode[matrix.Matrix](h.cli, "matrix").Version, "v1.1.0")
	testkit.Equal(t, "next on main", decode[plan.Plan](h.cli, "changes").Version, "v1.2.0")
	older := decode[plan.Plan](h.cli, "changes", "--line", "1.0")
	testkit.Equal(t, "next on 1.0", []string{older.Version, older.Baseline, outline(older)["mesh"]}, []string{"v1.0.2", "v1.0.1", "reuse v1.0.1 identical"})
}

// failEachCall makes each distinct API call of a release fail for its first tries.
func failEachCall(tries int, fail func(w http.ResponseWriter, r *http.Request, hub http.Handler)) func(*testing.T) {
	return func(t *testing.T) {
		t.Parallel()
		h := newHosted(t)
		var mutex sync.Mutex
		var seen map[string]int
		failed := map[string]bool{}
		h.hub.Intercept(func(w http.ResponseWriter, r *http.Request, hub http.Handler) {
			mutex.Lock()
			call := r.Method + " " + r.URL.Path
			seen[call]++
			fails := strings.HasPrefix(r.URL.Path, "/api/") && (seen[call] == 1 || r.Method == http.MethodGet && seen[call] <= tries)
			failed[call] = failed[call] || fails
			mutex.Unlock()
			if fails {
				fail(w, r, hub)
			} else {
				hub.ServeHTTP(w, r)
			}
		})
		h.playProcess(func() {
			mutex.Lock()
			seen = map[string]int{}
			mutex.Unlock()
		})
		for _, write := range []string{"app/installations/7/access_tokens", "repos/org/proxy/git/refs", "repos/org/controller/pulls", "repos/org/controller/releases", "repos/org/adapter/actions/workflows/build.yml/dispatches"} {
			testkit.Equal(t, write+" failed", failed["POST /api/v3/"+write], true)
		}
	}
}

func TestReleaseProcessSurvivesAFailureAtEveryCall(t *testing.T) {
	t.Parallel()
	// Three tries get a failing read past the client's own retries.
	t.Run("before it takes effect", failEachCall(3, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) }))
	t.Run("after it takes effect", failEachCall(1, func(w http.ResponseWriter, r *http.Request, hub http.Handler) {
		hub.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusGatewayTimeout)
	}))
	t.Run("by a secondary rate limit", failEachCall(1, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
}

func TestLeadThatMovesUnderTheWriteBack(t *testing.T) {
	t.Parallel()
	h := newHosted(t)
	h.repos["proxy"].Commit("Change", testkit.Files{"app": "2"})
	contains(t, h.run("plan", "v1.1.0"), "Write-back to main", "+    tag: v1.1.0", "It is tagged as the lead")
	running := h.start("release", "v1.1.0", "--yes")
	running.says("to be merged")
	h.repos["controller"].Commit("Slipped in", testkit.Files{"app": "2"})
	h.hub.MergeAll("org/controller")
	running.exits(3, "by more than the write-back", "holdfast replan v1.1.0")
	testkit.Equal(t, "the lead's tags", h.tags()["controller"], untouched)

	h.start("replan", "v1.1.0").exits(2, "add --yes", "Inputs of the image changed")
	testkit.Equal(t, "state", decode[release.View](h.cli, "replan", "v1.1.0", "--yes").State, plan.Published)
	testkit.Equal(t, "the lead's commit", h.repos["controller"].Git("rev-parse", "v1.1.0"), h.repos["controller"].Git("rev-parse", "main"))
	testkit.Equal(t, "pull requests", len(h.hub.Records("org/controller").Pulls), 1)
}

func TestWriteBackByCommit(t *testing.T) {
	t.Parallel()
	h := newHosted(t)
	h.set("", writeBack+"  via: commit\n")
	h.release("v1.1.0")
	controller := h.repos["controller"]
	testkit.Equal(t, "main", controller.Git("log", "--format=%s", "v1.0.0..main"), "Release product v1.1.0")
	testkit.Equal(t, "the lead's commit", controller.Git("rev-parse", "v1.1.0"), controller.Git("rev-parse", "main"))
	controller.Git("fsck", "--strict")

	deploy, url := h.git.NewRepo("org/deploy")
	deploy.Commit("Start", testkit.Files{"pod.yaml": "kind: Pod\nimage: " + h.image("proxy") + ":v1.0.0\n"})
	h.set("", "writeBack: {via: commit, repo: "+url+", files: [{path: pod.yaml}]}")
	h.repos["proxy"].Commit("Change", testkit.Files{"app": "2"})
	h.release("v1.2.0")
	contains(t, deploy.Git("show", "main:pod.yaml"), "@"+h.registry.Digest("org/proxy:v1.2.0"))
}

func TestWriteBackThatCannotBeMadeStopsTheReleaseFirst(t *testing.T) {
	t.Parallel()
	h := newHosted(t)
	h.repos["proxy"].Commit("Change", testkit.Files{"app": "2"})
	h.repos["controller"].Commit("Share the tag", testkit.Files{"config/defaults.yaml": "modelMeshImage: {tag: &tag v1.0.0}\nrestProxy:\n  image:\n    tag: *tag\n"})
	h.start("release", "v1.1.0", "--yes").exits(3, "config/defaults.yaml", "line 4", "this value is shared with line 1")
	testkit.Equal(t, "the proxy's tags", h.tags()["proxy"], untouched)
}

func TestCancelClosesThePullRequest(t *testing.T) {
	t.Parallel()
	h := newHosted(t)
	running := h.start("release", "v1.1.0", "--yes")
	running.says("to be merged")
	contains(t, h.run("cancel", "v1.1.0"), "can be used again")
	running.exits(3, "was cancelled")
	testkit.Equal(t, "the pull request", h.hub.Records("org/controller").Pulls[0].State, "closed")
	h.releaseMerging("v1.1.0")
}

func TestFailedAndLateBuildsLinkToTheirRun(t *testing.T) {
	t.Parallel()
	h := newHosted(t)
	h.set("", "")
	conclude := func(conclusion string) {
		h.hub.Change(func(s *fakehub.Settings) {
			s.Build = func(_, _, _ string, _ map[string]string) string { return conclusion }
		})
	}
	conclude("failure")
	h.repos["adapter"].Commit("Change", testkit.Files{"app": "2"})
	h.start("release", "v1.1.0", "--yes").exits(1, "adapter: the build ended in failure", h.hub.URL+"/org/adapter/actions/runs/2")
	h.hub.Change(func(s *fakehub.Settings) { s.Build = h.buildTag })
	h.run("retry", "v1.1.0")

	conclude("")
	h.set("controller", "lead: true\npublish: {timeout: 1ms}")
	h.start("release", "v1.2.0", "--yes").exits(1, "controller: CI did not push", h.hub.URL+"/org/controller/actions/runs/")
}

func TestMissingPermissionAndSpentRateLimit(t *testing.T) {
	t.Parallel()
	h := newHosted(t)
	h.top = fmt.Sprintf("github: {url: %q}\n", h.hub.URL)
	h.set("", "")
	h.cli = h.with("HOLDFAST_GITHUB_TOKEN=" + testkit.GitToken)
	h.hub.Change(func(s *fakehub.Settings) { s.Denied = []string{"contents=write,workflows=write"} })
	h.start("release", "v1.1.0", "--yes").exits(1, "controller: making the tag v1.1.0", "the permission contents=write and workflows=write")

	h.hub.Change(func(s *fakehub.Settings) { s.Denied, s.Remaining, s.Reset = nil, 0, time.Now().Add(time.Hour) })
	h.hub.Requests()
	h.start("retry", "v1.1.0").exits(1, "rate limit holds until")
	calls := slices.DeleteFunc(h.hub.Requests(), func(request string) bool { return !strings.Contains(request, "/api/") })
	testkit.Equal(t, "calls under the limit", len(calls), 1)
	h.hub.Change(func(s *fakehub.Settings) { s.Reset = time.Now().Add(time.Second) })
	h.run("retry", "v1.1.0")
}

func TestPullRequestStatuses(t *testing.T) {
	t.Parallel()
	h := newHosted(t)
	proxy, s := h.repos["proxy"], h.serve()
	propose := func(branch string, files testkit.Files) string {
		proxy.Git("branch", branch, "v1.0.0")
		commit := proxy.CommitOn(branch, "Propose", files)
		pull := h.hub.Open("org/proxy", branch, "main")
		proxy.Git("branch", "-D", branch) // As from a fork, only refs/pull has it.
		for _, id := range []string{branch, branch + " again"} {
			s.deliver("pull_request", id, fmt.Sprintf(`{"number": %d, "repository": {"clone_url": %q}}`, pull.Number, h.urls["proxy"]))
		}
		testkit.Eventually(t, "there is a status", func() bool { return len(h.hub.Records("org/proxy").Statuses) >= pull.Number })
		return commit
	}
	proxy.Commit("Main moves on", testkit.Files{"app": "3"})
	docs, code := propose("docs", testkit.Files{"README.md": "2"}), propose("code", testkit.Files{"app": "2"})
	testkit.Equal(t, "statuses", h.hub.Records("org/proxy").Statuses, []fakehub.Status{
		{Commit: docs, State: "success", Context: "holdfast/product/proxy", Description: "Does not change the image. The one file that differs does not reach the image."},
		{Commit: code, State: "success", Context: "holdfast/product/proxy", Description: "Changes the image: app (copied into the image)"},
	})
}
