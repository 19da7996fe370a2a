package fakehub

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

// Pull is a pull request.
type Pull struct {
	Number   int        `json:"number"`
	Title    string     `json:"title"`
	State    string     `json:"state"`
	URL      string     `json:"html_url"`
	Head     branch     `json:"head"`
	Base     branch     `json:"base"`
	Merge    string     `json:"merge_commit_sha"`
	MergedAt *time.Time `json:"merged_at"`
}

type branch struct {
	Ref string `json:"ref"`
	SHA string `json:"sha"`
}

// Release is a GitHub release.
type Release struct {
	Tag        string `json:"tag_name"`
	Body       string `json:"body"`
	Prerelease bool   `json:"prerelease"`
	Latest     string `json:"make_latest"`
	URL        string `json:"html_url"`
}

// Status is a commit's status.
type Status struct {
	Commit      string `json:"-"`
	State       string `json:"state"`
	Context     string `json:"context"`
	Description string `json:"description"`
}

// Run is a run of a workflow.
type Run struct {
	ID         int64  `json:"id"`
	Event      string `json:"event"`
	Tag        string `json:"head_branch"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
	URL        string `json:"html_url"`
}

// Records is all that the hub holds for a repository besides git.
type Records struct {
	Pulls    []Pull
	Releases []Release
	Statuses []Status
	Runs     []Run
}

type repository struct {
	Records
	name string
	git  *testkit.Repo
}

func (h *Hub) repository(name string) *repository {
	if h.repos[name] == nil {
		git, _ := h.NewRepo(name)
		h.repos[name] = &repository{name: name, git: git}
	}
	return h.repos[name]
}

// Records returns a copy of a repository's records.
func (h *Hub) Records(name string) Records {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	r := h.repository(name)
	return Records{slices.Clone(r.Pulls), slices.Clone(r.Releases), slices.Clone(r.Statuses), slices.Clone(r.Runs)}
}

func (r *repository) ref(name string) string {
	for line := range strings.Lines(r.git.Git("for-each-ref", "--format=%(refname) %(objectname)", name)) {
		if id, ok := strings.CutPrefix(line, name+" "); ok {
			return strings.TrimSpace(id)
		}
	}
	return ""
}

func (c call) web(format string, args ...any) string {
	return c.Hub.URL + "/" + c.name + fmt.Sprintf(format, args...)
}

func (c call) run(event, tag string, inputs map[string]string) {
	if c.state.Build == nil {
		return
	}
	c.lastID++
	run := Run{ID: c.lastID, Event: event, Tag: tag, Status: "in_progress", URL: c.web("/actions/runs/%d", c.lastID)}
	if run.Conclusion = c.state.Build(c.name, event, tag, inputs); run.Conclusion != "" {
		run.Status = "completed"
	}
	c.Runs = append(c.Runs, run)
}

// Open opens a pull request as a person would.
func (h *Hub) Open(name, head, base string) Pull {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return call{Hub: h, repository: h.repository(name)}.open("A change", head, base)
}

func (c call) open(title, head, base string) Pull {
	number := len(c.Pulls) + 1
	// Until the merge, GitHub reports a trial merge, which is on no branch.
	pull := Pull{Number: number, Title: title, State: "open", URL: c.web("/pull/%d", number), Head: branch{head, c.ref("refs/heads/" + head)}, Base: branch{Ref: base}, Merge: strings.Repeat("f", 40)}
	c.git.Git("update-ref", fmt.Sprintf("refs/pull/%d/head", number), pull.Head.SHA)
	c.Pulls = append(c.Pulls, pull)
	return pull
}

// MergeAll squashes each open pull request onto its base, and deletes its branch.
func (h *Hub) MergeAll(name string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	r := h.repository(name)
	for i := range r.Pulls {
		if pull, now := &r.Pulls[i], time.Now(); pull.State == "open" {
			tree := r.git.Git("merge-tree", "--write-tree", pull.Base.Ref, pull.Head.SHA)
			pull.Merge = r.git.Git("commit-tree", "-p", pull.Base.Ref, "-m", fmt.Sprintf("%s (#%d)", pull.Title, pull.Number), tree)
			r.git.Git("update-ref", "refs/heads/"+pull.Base.Ref, pull.Merge)
			r.git.Git("update-ref", "-d", "refs/heads/"+pull.Head.Ref)
			pull.State, pull.MergedAt = "closed", &now
		}
	}
}

type endpoint struct {
	permission string
	handle     func(call) (status int, body any)
}

var notFound = refusal("Not Found")

var endpoints = map[string]endpoint{
	"GET ":                  {"metadata=read", func(c call) (int, any) { return http.StatusOK, object{"full_name": c.name} }},
	"GET /git/ref/{ref...}": {"contents=read", getRef},
	"GET /git/tags/{sha}": {"contents=read", func(c call) (int, any) {
		return http.StatusOK, c.target(c.git.Git("rev-parse", c.PathValue("sha")+"^{}"))
	}},
	"POST /git/refs":                            {"contents=write", createRef},
	"GET /releases/tags/{tag}":                  {"contents=read", getRelease},
	"POST /releases":                            {"contents=write", createRelease},
	"GET /pulls":                                {"pull_requests=read", listPulls},
	"POST /pulls":                               {"pull_requests=write", createPull},
	"GET /pulls/{number}":                       {"pull_requests=read", onePull},
	"PATCH /pulls/{number}":                     {"pull_requests=write", onePull},
	"GET /commits/{sha}/statuses":               {"statuses=read", listStatuses},
	"POST /statuses/{sha}":                      {"statuses=write", createStatus},
	"GET /actions/runs":                         {"actions=read", listRuns},
	"GET /actions/workflows/{file}/runs":        {"actions=read", listRuns},
	"POST /actions/workflows/{file}/dispatches": {"actions=write", dispatch},
}

func (c call) target(id string) object {
	return object{"object": object{"sha": id, "type": c.git.Git("cat-file", "-t", id)}}
}

func getRef(c call) (int, any) {
	if id := c.ref("refs/" + c.PathValue("ref")); id != "" {
		return http.StatusOK, c.target(id)
	}
	return http.StatusNotFound, notFound
}

func createRef(c call) (int, any) {
	body := decode[struct{ Ref, SHA string }](c)
	if c.ref(body.Ref) != "" {
		return http.StatusUnprocessableEntity, refusal("Reference already exists")
	}
	c.git.Git("update-ref", body.Ref, body.SHA)
	c.run("push", strings.TrimPrefix(body.Ref, "refs/tags/"), nil)
	return http.StatusCreated, c.target(body.SHA)
}

func getRelease(c call) (int, any) {
	if at := slices.IndexFunc(c.Releases, func(r Release) bool { return r.Tag == c.PathValue("tag") }); at >= 0 {
		return http.StatusOK, c.Releases[at]
	}
	return http.StatusNotFound, notFound
}

func createRelease(c call) (int, any) {
	release := decode[Release](c)
	if slices.ContainsFunc(c.Releases, func(r Release) bool { return r.Tag == release.Tag }) || utf8.RuneCountInString(release.Body) > 125_000 {
		return http.StatusUnprocessableEntity, refusal("Validation Failed")
	}
	if c.ref("refs/tags/"+release.Tag) == "" {
		c.git.Git("tag", release.Tag, "HEAD") // GitHub makes a missing tag on the default branch.
	}
	release.URL = c.web("/releases/tag/%s", release.Tag)
	c.Releases = append(c.Releases, release)
	return http.StatusCreated, release
}

func listPulls(c call) (int, any) {
	_, head, _ := strings.Cut(c.FormValue("head"), ":")
	return http.StatusOK, paged(c, slices.DeleteFunc(slices.Clone(c.Pulls), func(p Pull) bool {
		return head != "" && p.Head.Ref != head || c.FormValue("state") != "all" && p.State != "open"
	}))
}

func createPull(c call) (int, any) {
	body := decode[struct{ Title, Head, Base string }](c)
	if c.ref("refs/heads/"+body.Head) == "" || slices.ContainsFunc(c.Pulls, func(p Pull) bool { return p.State == "open" && p.Head.Ref == body.Head }) {
		return http.StatusUnprocessableEntity, refusal("Validation Failed")
	}
	return http.StatusCreated, c.open(body.Title, body.Head, body.Base)
}

func onePull(c call) (int, any) {
	number, _ := strconv.Atoi(c.PathValue("number"))
	if number < 1 || number > len(c.Pulls) {
		return http.StatusNotFound, notFound
	}
	if c.Method == http.MethodPatch {
		c.Pulls[number-1].State = decode[struct{ State string }](c).State
	}
	return http.StatusOK, c.Pulls[number-1]
}

func listStatuses(c call) (int, any) {
	return http.StatusOK, paged(c, slices.DeleteFunc(slices.Clone(c.Statuses), func(s Status) bool { return s.Commit != c.PathValue("sha") }))
}

func createStatus(c call) (int, any) {
	status := decode[Status](c)
	if status.Commit = c.PathValue("sha"); utf8.RuneCountInString(status.Description) > 140 {
		return http.StatusUnprocessableEntity, refusal("Validation Failed")
	}
	c.Statuses = append(c.Statuses, status)
	return http.StatusCreated, status
}

func listRuns(c call) (int, any) {
	runs := slices.DeleteFunc(slices.Clone(c.Runs), func(r Run) bool { return r.Tag != c.FormValue("branch") || r.Event != c.FormValue("event") })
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
