package plan

import (
	"fmt"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestNewSteps(t *testing.T) {
	lead := Component{Name: "lead", Action: Publish, Lead: true}
	others := []Component{
		{Name: "aliased", Action: Reuse, Alias: true},
		{Name: "kept", Action: Reuse},
		{Name: "new", Action: Publish},
	}
	whole := Plan{Components: append([]Component{lead}, others...), WriteBack: &WriteBack{}}
	for name, c := range map[string]struct {
		plan     Plan
		announce bool
		want     []string
	}{
		"nothing to do": {Plan{}, true, []string{}},
		"no lead":       {Plan{Components: others}, true, []string{"image new", "alias aliased"}},
		"not announced": {whole, false, []string{"image new", "alias aliased", "write-back write-back", "image lead"}},
		"announced": {whole, true, []string{
			"image new", "alias aliased", "write-back write-back", "image lead", "github-release github-release",
		}},
	} {
		c.plan.Targets = &Targets{Announce: c.announce}
		steps := c.plan.NewSteps()
		got := []string{}
		for _, step := range steps {
			got = append(got, fmt.Sprint(step.Kind, " ", step.Name()))
			testkit.Equal(t, name+": status", step.Status, "pending")
		}
		testkit.Equal(t, name, got, c.want)
		testkit.Equal(t, name+": null in JSON", steps == nil, false)
	}
}

func TestOnlyTheLeadIsTaggedAtTheWriteBack(t *testing.T) {
	for name, c := range map[string]struct {
		lead           bool
		steps          []Step
		commit         string
		keepsCandidate bool
	}{
		"the lead":           {true, []Step{{Kind: WriteBackStep, Commit: "pinned"}}, "pinned", false},
		"another":            {false, []Step{{Kind: WriteBackStep, Commit: "pinned"}}, "head", true},
		"no write-back":      {true, nil, "head", true},
		"not yet written":    {true, []Step{{Kind: WriteBackStep}}, "head", true},
		"nothing to rewrite": {true, []Step{{Kind: WriteBackStep, Commit: "head"}}, "head", true},
	} {
		progress := Progress{Steps: c.steps}
		got := progress.Settled(Component{Lead: c.lead, Commit: "head", Candidate: &Candidate{}})
		testkit.Equal(t, name, got.Commit, c.commit)
		testkit.Equal(t, name+": candidate", got.Candidate != nil, c.keepsCandidate)
	}
}

func TestEntries(t *testing.T) {
	component := func(name string, action Action) Component {
		c := unchanged()
		c.Name, c.Action = name, action
		c.Tag = "v1.1.0"
		c.Lead = name == "lead"
		return c
	}
	p := Plan{Version: "v1.1.0", Components: []Component{
		component("lead", Publish), component("equal", Publish), component("aliased", Reuse),
		component("waiting", Reuse),
	}}
	progress := Progress{Steps: []Step{
		{Kind: ImageStep, Component: "equal"},
		{Kind: AliasStep, Component: "aliased", Digest: "sha256:old"},
		{Kind: AliasStep, Component: "waiting"},
		{Kind: WriteBackStep, Commit: "pinned"},
		{Kind: ImageStep, Component: "lead", Digest: "sha256:new"},
	}}
	var got []string
	for _, s := range progress.Entries(p) {
		got = append(got, fmt.Sprintln(s.Name, s.Tag, s.Digest, s.Commit, s.Aliases, s.Lead))
	}
	testkit.Equal(t, "entries", got, []string{
		"lead v1.1.0 sha256:new pinned [] true\n",
		"equal v1.0.0 sha256:old base [] false\n",
		"aliased v1.0.0 sha256:old base [v1.1.0] false\n",
		"waiting v1.0.0 sha256:old base [] false\n",
	})
}
