package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/forge"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
)

// runAppears is how long GitHub gets to list the run of a dispatch whose answer was lost.
const runAppears = 10 * time.Second

// followBuild starts the build if Holdfast must, and notes its run. The failure is that of the build; the error, that of asking.
func (p *publisher) followBuild(ctx context.Context) (failure, err error) {
	hosted, workflow := p.config.GitHub, p.config.Publish.Workflow
	if p.component.Via == plan.ViaTag {
		if hosted == nil {
			return nil, nil
		}
		// Here the runs only add a link and an earlier failure, so a token that may not read them is no error.
		runs, _ := hosted.Runs(ctx, workflow, forge.OnPush, p.component.Tag)
		return judgeRuns(p.step, runs), nil
	}
	if hosted == nil {
		return nil, errors.New("\"via: dispatch\" needs a token or an App for GitHub")
	}
	runs, err := hosted.Runs(ctx, workflow, forge.OnDispatch, p.component.Tag)
	if err != nil {
		return nil, err
	}
	sent := p.step.Dispatch
	if sent != nil {
		own := slices.DeleteFunc(slices.Clone(runs), func(run forge.Run) bool { return run.ID <= sent.AfterRun })
		if len(own) > 0 || sent.Accepted || time.Since(sent.At) < runAppears {
			return judgeRuns(p.step, own), nil
		}
	}
	return nil, p.dispatch(ctx, runs)
}

func (p *publisher) dispatch(ctx context.Context, earlier []forge.Run) error {
	c := p.component
	// A retry must not build again over an image that arrived late, or beside a run that is still going.
	digest, err := p.Registry.Digest(ctx, p.target())
	if digest != "" || err != nil || slices.ContainsFunc(earlier, func(run forge.Run) bool { return !run.Finished }) {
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
	if err := p.save(ctx, "", ""); err != nil {
		return err
	}
	if err := p.config.GitHub.Dispatch(ctx, p.config.Publish.Workflow, c.Tag, inputs); err != nil {
		if !forge.MayHaveHappened(err) {
			p.step.Dispatch = nil
		}
		return err
	}
	p.step.Dispatch.Accepted = true
	return p.save(ctx, "github.dispatch", fmt.Sprintf("%s of %s, at %s", p.config.Publish.Workflow, p.config.GitHub, c.Tag))
}

// judgeRuns links the step to the most telling run. A tag may start several workflows, so the build has failed only when all have ended.
func judgeRuns(step *plan.Step, runs []forge.Run) error {
	if len(runs) == 0 {
		return nil
	}
	going := slices.IndexFunc(runs, func(run forge.Run) bool { return !run.Finished })
	failed := slices.IndexFunc(runs, forge.Run.Failed)
	if going >= 0 || failed < 0 {
		step.URL = runs[max(going, 0)].URL
		return nil
	}
	step.URL = runs[failed].URL
	return fmt.Errorf("the build ended in %s, and pushed no image: %s", cmp.Or(runs[failed].Conclusion, "failure"), step.URL)
}
