package github

import (
	"context"

	"github.com/google/go-github/v60/github"

	"github.com/holdfast-release/holdfast/internal/forge"
)

// Runs returns the runs that a trigger started at a tag, newest first: those of one workflow file, or for "" of all.
func (r *Repo) Runs(ctx context.Context, workflow string, trigger forge.Trigger, tag string) ([]forge.Run, error) {
	var runs []forge.Run
	err := r.call(ctx, "listing the workflow runs of", "actions=read", func(api *github.Client) error {
		listed, err := allPages(func(page github.ListOptions) ([]*github.WorkflowRun, *github.Response, error) {
			// A run's "branch" is the tag that it ran for.
			options := &github.ListWorkflowRunsOptions{Branch: tag, Event: string(trigger), ListOptions: page}
			found, response, err := r.listRuns(ctx, api, workflow, options)
			if err != nil {
				return nil, nil, err
			}
			return found.WorkflowRuns, response, nil
		})
		for _, run := range listed {
			runs = append(runs, runOf(run))
		}
		return err
	})
	return runs, err
}

func (r *Repo) listRuns(
	ctx context.Context, api *github.Client, workflow string, options *github.ListWorkflowRunsOptions,
) (*github.WorkflowRuns, *github.Response, error) {
	if workflow == "" {
		return api.Actions.ListRepositoryWorkflowRuns(ctx, r.owner, r.name, options)
	}
	return api.Actions.ListWorkflowRunsByFileName(ctx, r.owner, r.name, workflow, options)
}

func runOf(run *github.WorkflowRun) forge.Run {
	return forge.Run{
		ID:         run.GetID(),
		URL:        run.GetHTMLURL(),
		Finished:   run.GetStatus() == "completed",
		Conclusion: run.GetConclusion(),
	}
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
