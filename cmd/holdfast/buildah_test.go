//go:build e2e

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

// buildah builds the Dockerfile around one file, with no cache, pushes it and returns its digest.
func (p *product) buildah(reference, content string, mode os.FileMode, checkedOut time.Time) string {
	p.t.Helper()
	context, storage := p.t.TempDir(), p.t.TempDir()
	app := filepath.Join(context, "app")
	testkit.WriteFile(p.t, filepath.Join(context, "Dockerfile"), dockerfile)
	testkit.WriteFile(p.t, app, content)
	testkit.NoError(p.t, os.Chmod(app, mode))
	testkit.NoError(p.t, os.Chtimes(app, checkedOut, checkedOut))
	for _, args := range [][]string{
		{"build", "--isolation", "chroot", "--label", "org.opencontainers.image.version=" + reference, "--tag", "built", context},
		{"push", "--tls-verify=false", "built", "docker://" + p.registry.Direct(reference).String()},
	} {
		command := exec.Command("buildah", append([]string{"--storage-driver", "vfs", "--root", storage + "/root", "--runroot", storage + "/run"}, args...)...)
		if output, err := command.CombinedOutput(); err != nil {
			p.t.Fatalf("buildah %v: %v\n%s", args, err, output)
		}
	}
	return p.registry.Digest(reference)
}

func TestImagesBuiltByBuildah(t *testing.T) {
	t.Parallel()
	p, clock := newProduct(t, plan.ViaPromote), time.Unix(1_700_000_000, 0)
	// Each version changes an input, so that only the images can tell whether anything differs.
	release := func(version, content string, mode os.FileMode) (built, comparison string) {
		commit := p.repos["proxy"].Commit("Change", testkit.Files{"app": version})
		clock = clock.Add(time.Hour)
		return p.buildah("ci/proxy:sha-"+commit, content, mode, clock), p.release(version).Steps[0].Comparison
	}
	first, _ := release("v1.1.0", "program", 0o644)
	if again, _ := release("v1.2.0", "program", 0o644); again == first {
		t.Fatal("the rebuild has the same digest, so it shows nothing")
	}
	testkit.Equal(t, "after a rebuild", p.proxyInMatrix(), "v1.1.0 "+first)
	testkit.Equal(t, "tags", p.tags()["proxy"], "v1.0.0 v1.1.0 | v1.0.0 v1.1.0")

	digest, comparison := release("v1.3.0", "progrAm", 0o644)
	contains(t, comparison, "/app has other content")
	testkit.Equal(t, "after one byte", p.proxyInMatrix(), "v1.3.0 "+digest)

	digest, comparison = release("v1.4.0", "progrAm", 0o755)
	contains(t, comparison, "/app has mode 0755, not 0644")
	testkit.Equal(t, "after a mode", p.proxyInMatrix(), "v1.4.0 "+digest)
}
