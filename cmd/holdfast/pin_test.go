package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestPinAFolder(t *testing.T) {
	t.Parallel()
	p := newProduct(t, plan.ViaPromote)
	old := p.registry.Digest("org/proxy:v1.0.0")
	_, digest := p.change("proxy", "2")
	p.release("v1.1.0")
	proxy := p.image("proxy")
	files := testkit.Files{
		"deploy/pod.yaml":            "a: " + proxy + ":v1.0.0\r\nb: " + proxy + ":v1.0.0-gpu\r\n",
		"deploy/run.sh":              "\tDIGEST=" + old + "\n",
		"deploy/old/pod.yaml":        "a: " + proxy + ":v1.0.0\n",
		"deploy/.github/build.yaml":  "image: " + proxy + "\n",
		"deploy/.tool-version":       "1.2.3\n",
		"deploy/secret.yaml":         "a: ENC[x]\nsops: {mac: 'ENC[AES256_GCM,data:x]'}\n",
		"deploy/broken-and-not.yaml": "a: [\n",
		"deploy/logo.png":            "\x00" + proxy + ":v1.0.0",
	}
	for name, text := range files {
		p.write(name, text)
	}
	isUntouched := func(names ...string) {
		t.Helper()
		for _, name := range names {
			testkit.Equal(t, name, p.read(name), files[name])
		}
	}
	args := []string{"pin", ".", "--exclude", "old"}

	checked := p.start(append(args, "--check")...).exits(3, "not everything matches v1.1.0").stdout.String()
	contains(t, checked, "deploy/pod.yaml:1", "deploy/run.sh:1", "Left deploy/pod.yaml:2", "it is a variant",
		"Skipped deploy/.github", "Skipped deploy/secret.yaml: it is encrypted", "2 stale, 0 current, 1 left")
	apply := exec.Command("git", "apply", "--check")
	apply.Dir, apply.Stdin = p.dir, strings.NewReader(p.run(append(args, "--dry-run")...))
	if said, err := apply.CombinedOutput(); err != nil {
		t.Errorf("the diff cannot be applied: %v: %s", err, said)
	}

	p.write("deploy/values.yaml", "x: 1\nimage: "+proxy+":${TAG}\n")
	p.start(args...).exits(2, "deploy/values.yaml", "line 2", "holdfast:ignore", "No file was written")
	p.start(append(args, "--check")...).exits(3, "deploy/values.yaml", "line 2")
	isUntouched("deploy/pod.yaml", "deploy/run.sh")
	testkit.NoError(t, os.Remove(filepath.Join(p.dir, "deploy/values.yaml")))

	report := decode[pinReport](p.cli, args...)
	testkit.Equal(t, "stale, written and changes", []any{report.Stale, report.Written, len(report.Changes)}, []any{true, true, 2})
	testkit.Equal(t, "the pod", p.read("deploy/pod.yaml"), "a: "+proxy+"@"+digest+"\r\nb: "+proxy+":v1.0.0-gpu\r\n")
	testkit.Equal(t, "the script", p.read("deploy/run.sh"), "\tDIGEST="+digest+"\n")
	isUntouched("deploy/old/pod.yaml", "deploy/.github/build.yaml", "deploy/.tool-version", "deploy/logo.png")
	contains(t, p.run(append(args, "--check")...), "already matches v1.1.0, apart from what is named above")

	p.start("pin", "deploy/secret.yaml").exits(2, "encrypted with SOPS")
	p.start("pin", "deploy", "--pattern", "V={{version}}").exits(2, "matches nothing")
	p.run("pin", "deploy/.tool-version", "deploy/old/pod.yaml", "deploy/old")
	testkit.Equal(t, "a named version", p.read("deploy/.tool-version"), "1.1.0\n")
}

func TestAWriteBackAsksItsMirrors(t *testing.T) {
	t.Parallel()
	p := newProduct(t, plan.ViaPromote)
	mirror := testkit.NewRegistry(t)
	copied := mirror.Host() + "/edge"
	deploy, url := p.git.NewRepo("org/deploy")
	deploy.Commit("Start", testkit.Files{"pod.yaml": "a: " + copied + ":v1.0.0\nb: up.invalid/rest:v1.0.0\nc: " +
		p.image("proxy") + ":v1.0.0-gpu\n"})
	p.set("proxy", "mirrors: ["+copied+"]\nupstream: up.invalid/rest")
	p.set("", "writeBack: {via: commit, repo: "+url+", files: [{path: pod.yaml}]}")
	_, digest := p.change("proxy", "2")
	contains(t, p.run("plan", "v1.1.0"), "Note pod.yaml:1", "still to be published", "Left pod.yaml:3")

	p.start("release", "v1.1.0", "--yes").exits(1, "line 1", copied+" does not have "+digest, "copy the image there")
	testkit.Equal(t, "commits", deploy.Git("rev-list", "--count", "main"), "1")
	mirror.Copy(p.registry, "org/proxy:v1.1.0", "edge:v1.1.0")
	// The names were frozen with the plan.
	p.set("proxy", "")
	p.run("retry", "v1.1.0")
	testkit.Equal(t, "the file", deploy.Git("show", "main:pod.yaml"),
		"a: "+copied+"@"+digest+"\nb: "+p.image("proxy")+"@"+digest+"\nc: "+p.image("proxy")+":v1.0.0-gpu")
	contains(t, p.run("releases", "v1.1.0"), "Left pod.yaml:3", "it is a variant")
}

func TestAWriteBackThatWouldLeaveAStaleImageStopsThePlan(t *testing.T) {
	t.Parallel()
	p := newProduct(t, plan.ViaPromote)
	deploy, url := p.git.NewRepo("org/deploy")
	deploy.Commit("Start", testkit.Files{"values.yaml": "a: " + p.image("mesh") + ":v1.0.0\nimage: {tag: v1.0.0}\n"})
	p.set("", "writeBack: {via: commit, repo: "+url+", files: [{path: values.yaml}]}")
	p.change("proxy", "2")
	var planned plan.Plan
	said := p.start("plan", "v1.1.0", "-o", "json").exits(3, "values.yaml", "line 2", "holdfast:ignore").stdout.String()
	testkit.NoError(t, json.Unmarshal([]byte(said), &planned))
	testkit.Equal(t, "the conflict", planned.Conflicts[0].Code, "write-back")
}
