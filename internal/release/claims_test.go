package release

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestWhichReleasesOfTwoProjectsClash(t *testing.T) {
	// A release is "repository commit image via", and the state of another project's release follows.
	releaseOf := func(text string) *store.Release {
		words := strings.Fields(text)
		c := plan.Component{Name: "app", Action: plan.Publish, Commit: words[1], Image: words[2], Via: words[3]}
		if c.Via == plan.ViaPromote {
			c.Candidate = &plan.Candidate{Digest: buildOf(c.Commit)}
		}
		targets := &plan.Targets{Components: []plan.Target{{Name: "app", Repository: plan.Repository{Key: words[0]}}}}
		return newRelease(plan.Plan{Version: "v1.0.0", Components: []plan.Component{c}, Targets: targets}, plan.Request{})
	}
	for _, c := range []struct {
		ours, theirs string
		state        plan.State
		hasTagged    bool
		want         int
	}{
		{"a 1 org/a promote", "b 2 org/b promote", plan.Running, false, 0},
		{"a 1 org/a promote", "b 2 docker.io/org/a promote", plan.Proposed, false, 1},
		{"a 1 org/a tag", "b 1 org/a tag", plan.Failed, false, 1},
		{"a 1 org/a tag", "a 2 org/b tag", plan.Running, false, 1},
		{"a 1 org/a tag", "a 2 org/a tag", plan.Running, false, 2},
		{"a 1 org/a tag", "a 1 org/b tag", plan.Running, false, 0},
		{"a 1 org/a tag", "a 1 org/a tag", plan.Running, false, 0},
		{"a 1 org/a promote", "a 1 org/a promote", plan.Running, false, 0},
		{"a 1 org/a report", "a 1 org/a report", plan.Running, false, 1},
		{"a 1 org/a promote", "b 2 org/a tag", plan.Cancelled, false, 0},
		{"a 1 org/a promote", "b 2 org/a tag", plan.Cancelled, true, 1}, // Its CI may still push.
	} {
		theirs := releaseOf(c.theirs)
		theirs.Project = "other"
		theirs.State = c.state
		theirs.HoldsVersion = true
		theirs.Progress.Steps[0].MayHaveTagged = c.hasTagged
		e := &engine{ledger: &memory{records: []*store.Release{theirs}}}
		conflicts, err := e.clashes(t.Context(), releaseOf(c.ours))
		testkit.NoError(t, err)
		testkit.Equal(t, fmt.Sprint(c), len(conflicts), c.want)
	}
}
