package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/forge"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
)

// runAppears is how long a forge gets to list the run of a dispatch whose answer was lost.
const runAppears = 10 * time.Second

// followBuild starts the build if Holdfast must, and notes its run. The error is why no image can be expected.
func (p *publisher) followBuild(ctx context.Context) error {
	hosted := p.service.Repos.Forge(p.config.Repository)
	workflow := p.config.Publish.Workflow
	if p.component.Via == plan.ViaTag {
		// Here the runs only add a link and an earlier failure, so it is no error if they cannot be read.
		runs, _ := hosted.Runs(ctx, workflow, forge.OnPush, p.component.Tag)
		return judgeRuns(p.step, runs)
	}
	if !hosted.Supports(forge.Workflows) {
		return errors.New("\"via: dispatch\" needs a token or an App for GitHub")
	}
	runs, err := hosted.Runs(ctx, workflow, forge.OnDispatch, p.component.Tag)
	if err != nil {
		return err
	}
	if sent := p.step.Dispatch; sent != nil {
		own := slices.DeleteFunc(slices.Clone(runs), func(run forge.Run) bool { return run.ID <= sent.AfterRun })
		if len(own) > 0 || sent.Accepted || time.Since(sent.At) < runAppears {
			return judgeRuns(p.step, own)
		}
	}
	return p.dispatch(ctx, hosted, runs)
}

func isUnfinished(run forge.Run) bool { return !run.Finished }

func (p *publisher) dispatch(ctx context.Context, hosted forge.Repo, earlier []forge.Run) error {
	c := p.component
	workflow := p.config.Publish.Workflow
	// A retry must not build again over an image that arrived late, or beside a run that is still going.
	digest, err := p.service.Registry.Digest(ctx, p.target())
	if digest != "" || err != nil || slices.ContainsFunc(earlier, isUnfinished) {
		return err
	}
	inputs, err := p.config.Inputs(c.Commit, c.Tag)
	if err != nil {
		return err
	}
	p.step.Dispatch = &plan.Dispatch{At: store.Now()}
	for _, run := range earlier {
		p.step.Dispatch.AfterRun = max(p.step.Dispatch.AfterRun, run.ID)
	}
	if err := p.save(ctx); err != nil {
		return err
	}
	if err := hosted.Dispatch(ctx, workflow, c.Tag, inputs); err != nil {
		if !forge.MayHaveHappened(err) {
			p.step.Dispatch = nil
		}
		return err
	}
	p.step.Dispatch.Accepted = true
	return p.record(ctx, event.WorkflowDispatched, fmt.Sprintf("%s of %s, at %s", workflow, hosted, c.Tag))
}

// judgeRuns links the step to a run that is still going, or else one that failed, or else the newest.
// A tag may start several workflows, so the build has failed only when all have ended.
func judgeRuns(step *plan.Step, runs []forge.Run) error {
	if len(runs) == 0 {
		return nil
	}
	if at := slices.IndexFunc(runs, isUnfinished); at >= 0 {
		step.URL = runs[at].URL
		return nil
	}
	at := slices.IndexFunc(runs, forge.Run.Failed)
	if at < 0 {
		step.URL = runs[0].URL
		return nil
	}
	step.URL = runs[at].URL
	return fmt.Errorf("the build ended in %s, and pushed no image: %s", cmp.Or(runs[at].Conclusion, "failure"), step.URL)
}
