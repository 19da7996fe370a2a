package github

import (
	"context"
	"slices"

	"github.com/google/go-github/v60/github"
)

// Run is one run of a workflow.
type Run struct {
	ID       int64
	URL      string
	Finished bool
	// Conclusion is GitHub's word for how it ended.
	Conclusion string
}

// Failed reports whether the run ended without doing its work.
func (r Run) Failed() bool {
	return r.Finished && !slices.Contains([]string{"success", "skipped", "neutral"}, r.Conclusion)
}

// The events that start a build.
const (
	OnPush     = "push"
	OnDispatch = "workflow_dispatch"
)

// Runs returns the runs that an event started at a tag, newest first: those of one workflow file, or for "" of all.
func (r *Repo) Runs(ctx context.Context, workflow, event, tag string) (runs []Run, err error) {
	err = r.call(ctx, "listing the workflow runs of", "actions=read", func(api *github.Client) error {
		listed, err := all(func(page github.ListOptions) (_ []*github.WorkflowRun, response *github.Response, err error) {
			var found *github.WorkflowRuns
			// A run's "branch" is the tag that it ran for.
			if options := (&github.ListWorkflowRunsOptions{Branch: tag, Event: event, ListOptions: page}); workflow == "" {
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
			runs = append(runs, Run{ID: run.GetID(), URL: run.GetHTMLURL(), Finished: run.GetStatus() == "completed", Conclusion: run.GetConclusion()})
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
