package fakehub

import "net/http"

// Run is a run of a workflow.
type Run struct {
	ID         int64  `json:"id"`
	Event      string `json:"event"`
	Tag        string `json:"head_branch"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
	URL        string `json:"html_url"`
}

func (c call) run(event, tag string, inputs map[string]string) {
	if c.state.Build == nil {
		return
	}
	c.lastID++
	run := Run{ID: c.lastID, Event: event, Tag: tag, Status: "in_progress", URL: c.web("/actions/runs/%d", c.lastID)}
	run.Conclusion = c.state.Build(c.name, event, tag, inputs)
	if run.Conclusion != "" {
		run.Status = "completed"
	}
	c.Runs = append(c.Runs, run)
}

func listRuns(c call) (int, any) {
	var runs []Run
	for _, run := range c.Runs {
		if run.Tag == c.FormValue("branch") && run.Event == c.FormValue("event") {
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
