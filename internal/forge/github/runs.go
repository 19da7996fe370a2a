package github

import (
	"context"

	"github.com/google/go-github/v60/github"

	"github.com/holdfast-release/holdfast/internal/forge"
)

// Runs returns the runs that a trigger started at a tag, newest first: those of one workflow file, or for "" of all.
func (r *Repo) Runs(ctx context.Context, workflow string, trigger forge.Trigger, tag string) (runs []forge.Run, err error) {
	err = r.call(ctx, "listing the workflow runs of", "actions=read", func(api *github.Client) error {
		listed, err := all(func(page github.ListOptions) (_ []*github.WorkflowRun, response *github.Response, err error) {
			var found *github.WorkflowRuns
			// A run's "branch" is the tag that it ran for.
			if options := (&github.ListWorkflowRunsOptions{Branch: tag, Event: string(trigger), ListOptions: page}); workflow == "" {
				found, response, err = api.Actions.ListRepositoryWorkflowRuns(ctx, r.owner, r.name, options)
			} else {
				found, response, err = api.Actions.ListWorkflowRunsByFileName(ctx, r.owner, r.name, workflow, options)
			}
			if err != nil {
				return nil, nil, err
			}
			return found.WorkflowRuns, response, nil
		})
		for _, run := range listed {
			runs = append(runs, forge.Run{ID: run.GetID(), URL: run.GetHTMLURL(), Finished: run.GetStatus() == "completed", Conclusion: run.GetConclusion()})
		}
		return err
	})
	return runs, err
}

// Dispatch starts a workflow at a tag. GitHub cannot tell a repeat from a new request.
func (r *Repo) Dispatch(ctx context.Context, workflow, tag string, inputs map[string]string) error {
	event := github.CreateWorkflowDispatchEventRequest{Ref: tag, Inputs: map[string]any{}}
	for name, value := range inputs {
		event.Inputs[name] = value
	}
	return r.call(ctx, "starting the workflow "+workflow+" in", "actions=write", func(api *github.Client) error {
		_, err := api.Actions.CreateWorkflowDispatchEventByFileName(ctx, r.owner, r.name, workflow, event)
		return err
	})
}
