package imageref

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestATagFieldGoesThereAndBack(t *testing.T) {
	for text, want := range map[string]Ref{
		"":            {},
		"v1":          {Tag: "v1"},
		"v1@sha256:a": {Tag: "v1", Digest: "sha256:a"},
		"@sha256:a":   {Digest: "sha256:a"},
	} {
		testkit.Equal(t, text, SplitTag(text), want)
		testkit.Equal(t, text, want.TagWithDigest(), text)
	}
}

func TestJoinName(t *testing.T) {
	for registry, want := range map[string]string{
		"":         "org/app",
		"ghcr.io":  "ghcr.io/org/app",
		"ghcr.io/": "ghcr.io/org/app",
	} {
		testkit.Equal(t, registry, JoinName(registry, "org/app"), want)
	}
}

func TestOnDockerHub(t *testing.T) {
	for image, want := range map[string]bool{
		"app":                     true,
		"org/app":                 true,
		"index.docker.io/org/app": true,
		"ghcr.io/org/app":         false,
		"localhost/app":           false,
	} {
		testkit.Equal(t, image, OnDockerHub(image), want)
	}
}
