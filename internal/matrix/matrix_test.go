package matrix

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestReference(t *testing.T) {
	for name, c := range map[string]struct {
		component Component
		pin       Pin
		want      string
	}{
		"by default":          {Component{}, PinAuto, "org/app@sha256:1"},
		"by tag":              {Component{}, PinTag, "org/app:v2"},
		"the lead":            {Component{Lead: true}, PinAuto, "org/app:v2"},
		"imported":            {Component{PinTag: "v1"}, PinAuto, "org/app:v1"},
		"imported, by digest": {Component{PinTag: "v1"}, PinDigest, "org/app@sha256:1"},
	} {
		c.component.Image = "org/app"
		c.component.Tag = "v2"
		c.component.Digest = "sha256:1"
		testkit.Equal(t, name, c.component.Reference(c.pin), c.want)
	}
}

func TestHasTag(t *testing.T) {
	for tag, want := range map[string]bool{"v1": true, "v2": true, "v3": true, "v4": false} {
		testkit.Equal(t, tag, Component{PinTag: "v1", Tag: "v2", Aliases: []string{"v3"}}.HasTag(tag), want)
	}
	testkit.Equal(t, "no tag", Component{Tag: "v1"}.HasTag(""), false)
}

func TestFind(t *testing.T) {
	for name, want := range map[string]string{"modelmesh": "kserve/modelmesh", "other": ""} {
		c, found := sample().Find(name)
		testkit.Equal(t, name, c.Image, want)
		testkit.Equal(t, name+" is found", found, want != "")
	}
}
