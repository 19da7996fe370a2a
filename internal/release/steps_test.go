package release

import (
	"fmt"
	"testing"
	"time"

	"github.com/holdfast-release/holdfast/internal/forge"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestAnImageWaitsForThoseThatItNeeds(t *testing.T) {
	for _, c := range []struct {
		component string
		pending   []string
		want      string
	}{
		{"proxy", []string{"proxy"}, ""},
		{"proxy", []string{"proxy", "adapter", "mesh"}, "adapter"},
		{"proxy", []string{"proxy", "mesh"}, "mesh"},
		{"mesh", []string{"proxy", "adapter", "mesh"}, ""},
		{"agent", []string{"agent", "controller"}, ""},
		{"removed", []string{"mesh"}, ""},
	} {
		progress := plan.Progress{Steps: []plan.Step{{Kind: plan.ImageStep, Component: "adapter", Status: plan.Done}}}
		for _, name := range c.pending {
			progress.Steps = append(progress.Steps, plan.Step{Kind: plan.ImageStep, Component: name, Status: plan.Pending})
		}
		testkit.Equal(t, fmt.Sprint(c.component, " with ", c.pending), unpublishedNeed(product(t), progress.Steps, c.component), c.want)
	}
}

func TestResetKeepsWhatMustNotHappenTwice(t *testing.T) {
	sent := &plan.Dispatch{Accepted: true}
	since := new(time.Unix(1, 0))
	r := &store.Release{Progress: plan.Progress{Notes: "old", Trouble: plan.Trouble{Error: "down", FailingSince: since}, Steps: []plan.Step{
		{Status: plan.Done, Detail: "built", Dispatch: sent},
		{Status: plan.Waiting, Detail: "waiting", WaitingSince: since, Dispatch: sent, MayHaveTagged: true},
		{Status: plan.Stopped, Detail: "failed", WaitingSince: since, Dispatch: sent, MayHaveTagged: true},
	}}}
	reset(r)
	testkit.Equal(t, "the progress", r.Progress, plan.Progress{Steps: []plan.Step{
		{Status: plan.Done, Detail: "built", Dispatch: sent},
		{Status: plan.Pending, Dispatch: sent, MayHaveTagged: true},
		{Status: plan.Pending, MayHaveTagged: true},
	}})
}

func TestABuildHasFailedOnlyWhenAllItsRunsHaveEnded(t *testing.T) {
	going := forge.Run{URL: "going"}
	passed := forge.Run{URL: "passed", Finished: true, Conclusion: "success"}
	failed := forge.Run{URL: "failed", Finished: true, Conclusion: "timed_out"}
	for _, c := range []struct {
		runs         []forge.Run
		url, failure string
	}{
		{nil, "", "<nil>"},
		{[]forge.Run{passed}, "passed", "<nil>"},
		{[]forge.Run{failed, going}, "going", "<nil>"},
		{[]forge.Run{passed, failed}, "failed", "the build ended in timed_out, and pushed no image: failed"},
	} {
		step := new(plan.Step)
		failure := judgeRuns(step, c.runs)
		testkit.Equal(t, fmt.Sprint(c.runs), []string{step.URL, fmt.Sprint(failure)}, []string{c.url, c.failure})
	}
}

func TestWhoSharesTheLeadsTag(t *testing.T) {
	project := product(t)
	for _, c := range project.Components {
		testkit.Equal(t, c.Name, sharesLeadTag(project, c), c.Name == "agent")
	}
	project.WriteBack = nil
	testkit.Equal(t, "with no write-back", sharesLeadTag(project, project.Components[1]), false)
}
