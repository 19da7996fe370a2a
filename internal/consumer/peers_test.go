package consumer

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestPeers(t *testing.T) {
	const (
		pod    = "image: org/proxy:latest"
		oldPod = "image: org/old-proxy:v1.0.0"
		values = "image: {repository: org/proxy, tag: v1.0.0, digest: ''}"
		pinned = "image: org/proxy@@A"
	)
	for _, c := range []struct{ name, base, overlay, want, note string }{
		{"selected by name", pod, "images: [{name: org/proxy, newTag: v1.0.0-gpu}]", pinned, ""},
		{"renamed in both", oldPod, "images: [{name: org/old-proxy, newTag: v1.0.0}]", pinned, "the name changes too"},
		{
			"renamed away from a mirror's entry", oldPod,
			"images: [{name: org/old-proxy, newName: m.example/org/proxy, newTag: v1.0.0}]",
			oldPod, "overlay.yaml:1 selects it as org/old-proxy, and would no longer match",
		},
		{
			"renamed away from a variant's entry", oldPod,
			"images: [{name: org/old-proxy, newName: org/proxy, newTag: v1.0.0-gpu}]", oldPod, "would no longer match",
		},
		{
			"selected by its tag", pod, "images: [{name: 'org/proxy:latest', newName: m.example/org/proxy, newTag: v1.0.0}]",
			pod, "selects it as org/proxy:latest",
		},
		{
			"a suffix", pod, "images: [{name: org/proxy, tagSuffix: -gpu}]",
			"image: org/proxy:v1.1.0", "overlay.yaml:1 adds a suffix to its tag",
		},
		{
			"values with a variant", values, "image: {tag: v1.0.0-gpu}",
			"image: {repository: org/proxy, tag: v1.1.0, digest: ''}", "a digest would win over the tag at overlay.yaml:1",
		},
		{
			"values with a digest of their own", values, "image: {tag: v1.0.0-gpu, digest: ''}",
			"image: {repository: org/proxy, tag: v1.1.0, digest: '@A'}", "",
		},
		{
			"another chart's values", values, "image: {repository: other/redis, tag: '7'}",
			"image: {repository: org/proxy, tag: v1.1.0, digest: '@A'}", "",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			var options Options
			options.Peers.Add("base.yaml", c.base, release)
			options.Peers.Add("overlay.yaml", c.overlay, release)
			got, err := Pin("base.yaml", c.base, release, options)
			testkit.Equal(t, "text", got.Text, digests.Replace(c.want))
			testkit.Equal(t, "refused", err != nil, c.want == c.base)
			if notes := strings.Join(notesOf(got), "\n"); !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
				t.Errorf("got the notes %q, want %q", notes, c.note)
			}
		})
	}
}
