package plan

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestEntry(t *testing.T) {
	oldBuild, newBuild := inputs.Build{Target: "old"}, inputs.Build{Target: "new"}
	kept := Shipped{
		Component: matrix.Component{
			Name: "app", Image: "org/app", Tag: "v1.0.0", Digest: "sha256:old", Commit: "base", ConfigKey: "key",
			Aliases: []string{"v1.0.1"},
		},
		Since: "v1.0.0", Equivalent: "later", TagCommit: "lead", Reviewed: "head", Build: oldBuild,
		Bases: map[string]string{"alpine": "sha256:1"},
	}
	fresh := Shipped{
		Component: matrix.Component{
			Name: "app", Image: "org/app", Tag: "v1.1.0", Digest: "sha256:new", Commit: "head", ConfigKey: "key",
		},
		Since: "v1.1.0", Reviewed: "head", Build: newBuild, Bases: map[string]string{},
	}
	with := func(entry Shipped, change func(*Shipped)) Shipped {
		change(&entry)
		return entry
	}
	asIs := func(*Component) {}
	for name, c := range map[string]struct {
		change func(*Component)
		digest string
		want   Shipped
	}{
		"reused":        {func(c *Component) { c.Action = Reuse }, "", kept},
		"a new digest":  {asIs, "sha256:new", fresh},
		"the first one": {func(c *Component) { c.Baseline = nil }, "sha256:new", fresh},
		"a new digest drops the pin tag": {
			func(c *Component) { c.Baseline.PinTag = "v1.0.0" }, "sha256:new", fresh,
		},
		"an image that was there already is pinned by its tag": {
			func(c *Component) { c.Existing = "sha256:new" }, "sha256:new",
			with(fresh, func(s *Shipped) { s.PinTag = "v1.1.0" }),
		},
		"a build that gave an equal image": {
			asIs, "",
			with(kept, func(s *Shipped) { s.Equivalent = "head"; s.Build = newBuild; s.Bases = map[string]string{} }),
		},
		"the same digest under a new tag": {
			asIs, "sha256:old",
			with(fresh, func(s *Shipped) {
				s.Digest, s.Since = "sha256:old", "v1.0.0"
				s.Aliases = []string{"v1.0.1", "v1.0.0"}
			}),
		},
		"the pin tag does not become an alias": {
			func(c *Component) { c.Baseline.PinTag = "v1.0.0" }, "sha256:old",
			with(fresh, func(s *Shipped) {
				s.Digest, s.Since = "sha256:old", "v1.0.0"
				s.PinTag = "v1.0.0"
				s.Aliases = []string{"v1.0.1"}
			}),
		},
		"the same digest in another repository": {
			func(c *Component) { c.Image = "org/moved" }, "sha256:old",
			with(fresh, func(s *Shipped) {
				s.Image, s.Digest = "org/moved", "sha256:old"
				s.FormerImages = []string{"org/app"}
			}),
		},
	} {
		component := Component{
			Name: "app", Image: "org/app", Action: Publish, Tag: "v1.1.0", Commit: "head", ConfigKey: "key",
			Build:    newBuild,
			Baseline: &Baseline{Shipped: with(kept, func(s *Shipped) { s.Reviewed = "base"; s.ConfigKey = "" })},
		}
		c.change(&component)
		testkit.Equal(t, name, component.Entry(c.digest), c.want)
	}
}

func TestAnEntryRecordsTheBasesThatItsImageWasBuiltOn(t *testing.T) {
	bases := []Base{
		{Image: "moved", Recorded: "1", Current: "2"},
		{Image: "predated", Recorded: "1", Current: "2", Predated: true},
		{Image: "new", Current: "2"},
		{Image: "down", Recorded: "1"},
		{Image: "unknown"},
	}
	for action, want := range map[Action]map[string]string{
		Publish: {"moved": "2", "predated": "1", "new": "2", "down": "1"},
		Reuse:   {"moved": "1", "predated": "1", "new": "2", "down": "1"},
	} {
		testkit.Equal(t, string(action), Component{Action: action, Bases: bases}.Entry("").Bases, want)
	}
}

func TestCommitsOfAnEntry(t *testing.T) {
	baseline := Baseline{Shipped: Shipped{Component: matrix.Component{Commit: "built"}}}
	testkit.Equal(t, "by default", baseline.TaggedCommit()+" "+baseline.ComparedCommit(), "built built")
	baseline.TagCommit = "tagged"
	baseline.Equivalent = "later"
	testkit.Equal(t, "where given", baseline.TaggedCommit()+" "+baseline.ComparedCommit(), "tagged later")
}

func TestACandidateIsNamedByItsDigest(t *testing.T) {
	candidate := Candidate{Reference: "ci:5000/app:abc", Digest: "sha256:1"}
	testkit.Equal(t, "reference", candidate.Ref().String(), "ci:5000/app:abc@sha256:1")
}
