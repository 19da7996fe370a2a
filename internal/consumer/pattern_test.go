package consumer

import (
	"errors"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestPatterns(t *testing.T) {
	var options Options
	for _, text := range []string{`RELEASE="{{version}}"`, "download/{{version}}", "proxy-{{proxy.tag}}", "mesh ({{ mesh.tag }})", "docker pull {{proxy.image}}"} {
		pattern, err := ParsePattern(text)
		testkit.NoError(t, err)
		options.Patterns = append(options.Patterns, pattern)
	}
	pins(t, "RELEASE=\"latest\"\r\ndownload/v1.0.0-rc1.tar.gz, proxy-v1.0.0-linux, mesh (v1.0.0).\ndocker pull mirror.example/org/proxy:v1.0.0.", options,
		digests.Replace("RELEASE=\"v1.1.0\"\r\ndownload/v1.1.0.tar.gz, proxy-v1.1.0-linux, mesh (v1.0.0).\ndocker pull mirror.example/org/proxy@@A."))
	if _, err := Pin("file.yaml", "other", release, options); err == nil || !strings.Contains(err.Error(), "matches nothing") {
		t.Errorf("got %v", err)
	}
	if _, err := ParsePattern("{{version}} {{version}}"); err == nil {
		t.Error("a pattern with two placeholders was accepted")
	}
}

func TestPatternsAndUnusualVersions(t *testing.T) {
	pin := func(text, pattern, version string) (string, error) {
		parsed, err := ParsePattern(pattern)
		testkit.NoError(t, err)
		got, err := Pin("file.yaml", text, matrix.Matrix{Version: version}, Options{Patterns: []Pattern{parsed}})
		return got.Text, err
	}
	for before, want := range map[string]string{"V=v1.0.0-preview2": "V=v1.1.0", "V=v1.0.0-RC1.zip": "V=v1.1.0.zip", "V=v1.0.0-devkit": "V=v1.1.0-devkit"} {
		got, err := pin(before, "V={{version}}", "v1.1.0")
		testkit.NoError(t, err)
		testkit.Equal(t, before, got, want)
	}
	if _, err := pin("\nV=v1.0.0;", "V={{version}}", "v1.1.0-m1"); err == nil || !strings.Contains(err.Error(), "line 2: the pattern") {
		t.Errorf("got %v", err)
	}
	got, err := pin("V=v1.0.0;", "V={{version}};", "v1.1.0-m1")
	testkit.NoError(t, err)
	testkit.Equal(t, "with the text that follows", got, "V=v1.1.0-m1;")
}

func withPattern(t *testing.T, text string) Options {
	t.Helper()
	pattern, err := ParsePattern(text)
	testkit.NoError(t, err)
	return Options{Patterns: []Pattern{pattern}}
}

// pinsByPattern checks that a pattern makes just the edits that are marked in a text.
func pinsByPattern(t *testing.T, pattern, marked string) {
	t.Helper()
	pins(t, editMarkup.ReplaceAllString(marked, "$1"), withPattern(t, pattern), editMarkup.ReplaceAllString(marked, "$2"))
}

func TestAVersionKeepsItsSpelling(t *testing.T) {
	for _, c := range []struct{ pattern, marked string }{
		{"plugin: v{{version}}", "plugin: v«1.0.0→1.1.0»\n"},
		{"V={{version}}", "V=«1.0.0→1.1.0» V=«v1.0.0→v1.1.0» V=1.1.0"},
		{"dev{{version}}", "dev«v1.0.0→v1.1.0»"},
		{"v{{version}};", "v«next→1.1.0»;"},
		{"{{version}}", "\uFEFF«1.0.0→1.1.0»\r\n"},
	} {
		for _, version := range []string{"v1.1.0", "1.1.0"} {
			before := editMarkup.ReplaceAllString(c.marked, "$1")
			got, err := Pin("file", before, matrix.Matrix{Version: version}, withPattern(t, c.pattern))
			testkit.NoError(t, err)
			testkit.Equal(t, c.pattern, got.Text, editMarkup.ReplaceAllString(c.marked, "$2"))
		}
	}
}

func TestAPatternHidesNoOtherMention(t *testing.T) {
	for _, c := range []struct{ pattern, marked string }{
		{"V={{proxy.tag}}", "V=«v0.1.0→v1.1.0»\nrun org/proxy:$V org/controller:«v1.0.0→v1.1.0»\n"},
		{"org/proxy:{{proxy.tag}}", "org/proxy:«v1.0.0@" + oldDigest + "→v1.1.0@" + newDigest + "»"},
		{"pull {{proxy.image}}", "pull org/proxy:v1.0.0-gpu\npull org/proxy«:v1.0.0→@" + newDigest + "»"},
		{"V={{version}}", "V=«v1.0.0→v1.1.0»\nV=v0.1.0 # holdfast:ignore"},
	} {
		pinsByPattern(t, c.pattern, c.marked)
	}
}

func TestAPatternLeavesWhatItDoesNotMean(t *testing.T) {
	for _, c := range []struct{ pattern, marked string }{
		{"VERSION={{version}}", "VERSION=«0.1.0→1.1.0»\nKUSTOMIZE_VERSION=v5.4.2\nAPP_VERSION=«1.0.0→1.1.0»"},
		{"VERSION={{version}}", "APP_VERSION=«v0.1.0→v1.1.0»"},
		{"proxy {{proxy.tag}}", "proxy «v0.1.0→v1.1.0»\nrbac-proxy v0.2.0"},
		{"TAG={{proxy.tag}}", "TAG=«v1.0.0→v1.1.0»\nGPU_TAG=v1.0.0-gpu\nTAG=latest-debug"},
		{"TAG={{proxy.tag}}-gpu", "TAG=«v1.0.0→v1.1.0»-gpu"},
	} {
		pinsByPattern(t, c.pattern, c.marked)
	}
	options := withPattern(t, "VERSION={{version}}")
	options.Found = true
	pins(t, "KUSTOMIZE_VERSION=v5.4.2", options, "KUSTOMIZE_VERSION=v5.4.2")
}

func TestAPatternDoesNotExcuseAStaleSharedTag(t *testing.T) {
	const text = "V=v1.0.0\nTAG=v1.0.0\nrun org/proxy:$TAG other/x:$TAG"
	if _, err := Pin("run.sh", text, release, withPattern(t, "V={{version}}")); !errors.Is(err, ErrUnresolved) {
		t.Errorf("got %v", err)
	}
}

func TestAPatternExcusesOnlyAFileThatItMatches(t *testing.T) {
	options := withPattern(t, "V={{version}}")
	options.Found = true
	if _, err := Pin("values.yaml", "image: org/proxy:$TAG", release, options); !errors.Is(err, ErrUnresolved) {
		t.Errorf("got %v", err)
	}
}

func TestAPatternCannotWriteATagThatDoesNotExist(t *testing.T) {
	const before = "pull org/mesh:v1.0.0\n"
	got, err := Pin("file", before, release, withPattern(t, "org/mesh:{{version}}"))
	testkit.Equal(t, "text", got.Text, before)
	if err == nil || !strings.Contains(err.Error(), "line 1: org/mesh:v1.1.0") {
		t.Errorf("got %v", err)
	}
}
