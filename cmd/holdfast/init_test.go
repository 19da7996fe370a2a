package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

// TestFromNothingToARelease follows docs/getting-started.md.
func TestFromNothingToARelease(t *testing.T) {
	t.Parallel()
	c, git, registry := newCLI(t), testkit.NewGitServer(t), testkit.NewRegistry(t)
	repo, url := git.NewRepo("org/api")
	commit := repo.Commit("Start", testkit.Files{"Dockerfile": dockerfile, "app": "1", ".github/workflows/ci.yml": `
on: {push: {branches: [main]}}
jobs:
  image:
    steps:
      - run: docker build -t ` + registry.Host() + "/${{ github.repository }}:sha-$GITHUB_SHA .\n"})
	digest := registry.Push("org/api:sha-"+commit, "1")

	contains(t, c.start("init", "--project", "shop", url).exits(0, "Cloning "+url).stdout.String(), "Wrote holdfast.yaml")
	contains(t, c.read("holdfast.yaml"), "# GUESS: from .github/workflows/ci.yml", "via: promote")
	contains(t, c.run("validate"), "1 component")
	contains(t, c.run("doctor"), "0 failed")
	if said := c.start("plan", "v1.0.0").exits(0).stderr.String(); strings.Contains(said, "Cloning") {
		t.Errorf("init's mirror was not used: %s", said)
	}
	released := decode[plan.Plan](c, "release", "v1.0.0", "--yes")
	testkit.Equal(t, "the digest", component(t, released, "api").Digest, digest)
	testkit.Equal(t, "the git tags", repo.Tags(), "v1.0.0")
}

func TestInitKeepsPathsAndFiles(t *testing.T) {
	t.Parallel()
	c := newCLI(t)
	testkit.NewRepoAt(t, filepath.Join(c.dir, "src", "app.git")).Commit("Start", testkit.Files{"Dockerfile": dockerfile})
	c.start("init").exits(2, "init takes URL...")
	c.start("init", "src/app.git", "./src/app.git").exits(2, "named twice")
	c.start("init", "https://me:hunter2@127.0.0.1:1/a/b").exits(2, "holds a credential")
	c.start("init", "src/app.git", "--project", "no good").exits(2, "cannot name a project")

	c.run("init", "-c", "ops/holdfast.yaml", "src/app.git")
	written := c.read("ops/holdfast.yaml")
	contains(t, written, "- name: ops\n", "repo: ../src/app.git\n")
	c.start("init", "-c", "ops/holdfast.yaml", "src/app.git").exits(3, "never overwritten")
	testkit.Equal(t, "the file", c.read("ops/holdfast.yaml"), written)
	contains(t, c.start("doctor", "-c", "ops/holdfast.yaml").exits(1, "1 check failed").stdout.String(), "is a placeholder", "takes a push")
}
