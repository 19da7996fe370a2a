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
		testkit.Equal(t, fmt.Sprint(c.component, " with ", c.pending),
			unpublishedNeed(planOf(product(t)), progress.Steps, c.component), c.want)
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

func TestAnImageCountsOnlyByItsOwnRuns(t *testing.T) {
	ended := func(workflow, conclusion string) forge.Run {
		return forge.Run{URL: conclusion, Workflow: workflow, Commit: "planned", Finished: true, Conclusion: conclusion}
	}
	going := forge.Run{URL: "going", Workflow: "arm.yml", Commit: "planned"}
	passed, failed := ended("build.yml", "success"), ended("build.yml", "timed_out")
	elsewhere := passed
	elsewhere.Commit = "earlier"
	skippedOnCreate := ended("build.yml", "skipped")
	skippedOnCreate.Trigger = forge.OnCreate
	success := build{seen: true, succeeded: true, url: "success"}
	failure := build{seen: true, url: "timed_out", failure: "timed_out"}
	for name, c := range map[string]struct {
		runs []forge.Run
		want build
	}{
		"no run":                       {nil, build{}},
		"its own":                      {[]forge.Run{passed}, success},
		"a failed lint beside it":      {[]forge.Run{ended("lint.yml", "failure"), passed}, success},
		"a failed lint alone":          {[]forge.Run{ended("lint.yml", "failure")}, build{}},
		"a lint that passed":           {[]forge.Run{ended("lint.yml", "success"), failed}, failure},
		"a run for another commit":     {[]forge.Run{elsewhere}, build{}},
		"a success after a failure":    {[]forge.Run{passed, failed}, success},
		"a failure after a success":    {[]forge.Run{failed, passed}, failure},
		"skipped on its other trigger": {[]forge.Run{skippedOnCreate, passed}, success},
		"a second builder still going": {[]forge.Run{passed, going}, build{seen: true, url: "going"}},
		"a second builder skipped":     {[]forge.Run{ended("arm.yml", "skipped"), passed}, success},
		"a second builder failed":      {[]forge.Run{ended("arm.yml", "timed_out"), passed}, failure},
		"all skipped": {[]forge.Run{ended("arm.yml", "skipped")},
			build{seen: true, url: "skipped", failure: "skipped"}},
	} {
		component := plan.Component{Commit: "planned", Workflows: []string{"arm.yml", "build.yml"}}
		testkit.Equal(t, name, fmt.Sprintf("%+v", judgeRuns(c.runs, component)), fmt.Sprintf("%+v", c.want))
	}
}

func TestWhoSharesTheLeadsTag(t *testing.T) {
	p := planOf(product(t))
	for _, c := range p.Components {
		testkit.Equal(t, c.Name, p.SharesLeadTag(c.Name), c.Name == "agent")
	}
	p.WriteBack = nil
	testkit.Equal(t, "with no write-back", p.SharesLeadTag("agent"), false)
}
