package github

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/google/go-github/v60/github"

	"github.com/holdfast-release/holdfast/internal/forge"
)

// run is what Holdfast reads of a workflow run. The library's own type lacks the path.
type run struct {
	ID         int64  `json:"id"`
	URL        string `json:"html_url"`
	Path       string `json:"path"`
	Commit     string `json:"head_sha"`
	Event      string `json:"event"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
}

// Runs returns the runs that a trigger started at a tag, newest first: those of one workflow file, or for "" of all.
func (r *Repo) Runs(ctx context.Context, workflow string, trigger forge.Trigger, tag string) ([]forge.Run, error) {
	address := "repos/" + r.String() + "/actions/runs"
	if workflow != "" {
		address = "repos/" + r.String() + "/actions/workflows/" + url.PathEscape(workflow) + "/runs"
	}
	// A run's "branch" is the tag that it ran for.
	query := url.Values{"branch": {tag}}
	if trigger != forge.OnAny {
		query.Set("event", string(trigger))
	}
	var runs []forge.Run
	err := r.call(ctx, "listing the workflow runs of", "actions=read", func(api *github.Client) error {
		listed, err := allPages(func(page github.ListOptions) ([]run, *github.Response, error) {
			query.Set("page", strconv.Itoa(page.Page))
			query.Set("per_page", strconv.Itoa(page.PerPage))
			return listRuns(ctx, api, address+"?"+query.Encode())
		})
		for _, one := range listed {
			runs = append(runs, one.plain(workflow))
		}
		return err
	})
	return runs, err
}

func listRuns(ctx context.Context, api *github.Client, address string) ([]run, *github.Response, error) {
	request, err := api.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return nil, nil, err
	}
	var found struct {
		Runs []run `json:"workflow_runs"`
	}
	response, err := api.Do(ctx, request, &found)
	return found.Runs, response, err
}

// plain takes the workflow that was asked for, or "".
func (r run) plain(workflow string) forge.Run {
	// The path may end in the ref that the file was read at.
	file, _, _ := strings.Cut(r.Path, "@")
	return forge.Run{
		ID:         r.ID,
		URL:        r.URL,
		Workflow:   cmp.Or(workflow, strings.TrimPrefix(file, ".github/workflows/")),
		Commit:     r.Commit,
		Trigger:    forge.Trigger(r.Event),
		Finished:   r.Status == "completed",
		Conclusion: r.Conclusion,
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
