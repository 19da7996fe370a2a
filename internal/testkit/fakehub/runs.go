package fakehub

import (
	"cmp"
	"net/http"
)

// Run is a run of a workflow.
type Run struct {
	ID         int64  `json:"id"`
	Event      string `json:"event"`
	Tag        string `json:"head_branch"`
	Commit     string `json:"head_sha"`
	Path       string `json:"path"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
	URL        string `json:"html_url"`
}

// workflows is the folder of a run's path.
const workflows = ".github/workflows/"

// AddRun records a run of a workflow file that a tag started. With no conclusion, it is still going.
func (h *Hub) AddRun(repo, workflow, tag, conclusion string) {
	h.AddRunOn("push", repo, workflow, tag, conclusion)
}

// AddRunOn is AddRun for any event.
func (h *Hub) AddRunOn(event, repo, workflow, tag, conclusion string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	call{Hub: h, repository: h.repository(repo)}.addRun(workflow, event, tag, conclusion)
}

func (c call) run(event, tag string, inputs map[string]string) {
	if c.state.Build == nil {
		return
	}
	c.addRun(cmp.Or(c.PathValue("file"), "build.yml"), event, tag, c.state.Build(c.name, event, tag, inputs))
}

func (c call) addRun(workflow, event, tag, conclusion string) {
	c.lastID++
	run := Run{
		ID:         c.lastID,
		Event:      event,
		Tag:        tag,
		Commit:     c.git.Git("rev-parse", "refs/tags/"+tag+"^{}"),
		Path:       workflows + workflow,
		Status:     "in_progress",
		Conclusion: conclusion,
		URL:        c.web("/actions/runs/%d", c.lastID),
	}
	if conclusion != "" {
		run.Status = "completed"
	}
	c.Runs = append(c.Runs, run)
}

func listRuns(c call) (int, any) {
	var runs []Run
	for _, run := range c.Runs {
		isOfFile := c.PathValue("file") == "" || run.Path == workflows+c.PathValue("file")
		isOfEvent := c.FormValue("event") == "" || run.Event == c.FormValue("event")
		if run.Tag == c.FormValue("branch") && isOfEvent && isOfFile {
			runs = append(runs, run)
		}
	}
	return http.StatusOK, object{"total_count": len(runs), "workflow_runs": paged(c, runs)}
}

func dispatch(c call) (int, any) {
	body := decode[struct {
		Ref    string
		Inputs map[string]string
	}](c)
	if c.ref("refs/tags/"+body.Ref) == "" {
		return http.StatusUnprocessableEntity, refusal("No ref found for: " + body.Ref)
	}
	c.run("workflow_dispatch", body.Ref, body.Inputs)
	return http.StatusNoContent, nil
}
