package watch

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/version"
)

func parse(t *testing.T, text string) version.Version {
	t.Helper()
	v, err := version.Parse(text)
	testkit.NoError(t, err)
	return v
}

func shop(t *testing.T) *config.Project {
	t.Helper()
	c, err := config.Parse("/etc/holdfast.yaml", []byte(`projects:
  - name: shop
    lines: [{name: "1.0"}, {name: "1.3"}]
    components: [{name: mesh, repo: mesh, image: org/mesh}]
`))
	testkit.NoError(t, err)
	return c.Projects[0]
}

func TestNextVersion(t *testing.T) {
	project := shop(t)
	for _, c := range []struct{ line, tags, want string }{
		{"main", "v1.1.4 pr-397", "v1.2.0"},
		{"main", "v1.2.0", "v1.4.0"}, // 1.3 has a line of its own.
		{"1.0", "v1.0.2 v1.2.0", "v1.0.3"},
		{"1.3", "v1.2.0", "v1.3.0"},
	} {
		line, err := project.Line(c.line)
		testkit.NoError(t, err)
		testkit.Equal(t, c.line+" with "+c.tags, nextVersion(project, line, nil, strings.Fields(c.tags)).String(), c.want)
	}
}

func TestWhichReleaseCanBeShippedAgain(t *testing.T) {
	history := plan.NewHistory([]plan.Past{
		{Version: parse(t, "v1.1.0-rc1"), State: plan.Withdrawn},
		{Version: parse(t, "v1.1.0-rc2"), State: plan.Published},
		{Version: parse(t, "v1.2.0"), State: plan.Published},
	})
	for _, c := range []struct {
		request plan.Request
		kind    fault.Kind
		text    string
	}{
		{plan.Request{From: "v1.1.0-rc2"}, 0, ""},
		{plan.Request{From: "v1.1.0-rc1"}, fault.Refused, "is withdrawn"},
		{plan.Request{From: "v1.1.0-rc3"}, fault.NotFound, "has no release"},
		{plan.Request{From: "v1.2.0"}, fault.Invalid, "below v1.1.0"},
		{plan.Request{From: "v1.1.0-rc2", Force: []string{"mesh"}}, fault.Invalid, "takes no --ref or --force"},
	} {
		past, err := releaseToShipAgain(shop(t), history, parse(t, "v1.1.0"), c.request)
		testkit.Fails(t, c.request.From, err, c.kind, c.text)
		testkit.Equal(t, c.request.From+" is found", past != nil, c.text == "")
	}
}

func TestChangesSayWhatHasNotBeenRead(t *testing.T) {
	project := shop(t)
	repo := project.Components[0].Repository.Key()
	result := map[string][]plan.Component{config.MainLine: {{Name: "mesh", Action: plan.Reuse}}}
	for want, scans := range map[string][]store.Scan{
		"it has not been scanned yet": nil,
		"the remote does not answer":  {{Repo: repo, Result: result, Error: "the remote does not answer"}},
		"":                            {{Repo: repo, Result: result}},
	} {
		line, err := project.Line(config.MainLine)
		testkit.NoError(t, err)
		testkit.Equal(t, "the error", planFromScans(project, line, nil, scans).Components[0].Error, want)
	}
}

func TestAPullRequestsStatus(t *testing.T) {
	readme := inputs.File{Path: "README.md", Why: "no step reads it"}
	code := inputs.File{Path: "main.go", Why: "it is compiled", Counts: true}
	notice := inputs.Notice{NeedsAcknowledgement: true}
	for want, verdict := range map[string]inputs.Verdict{
		"Changes the image: main.go (it is compiled)": {Outcome: inputs.Changed, Files: []inputs.File{readme, code}},
		"Changes the image. The target differs.":      {Outcome: inputs.Changed, Summary: "The target differs."},
		"Does not change the image. Only docs.":       {Outcome: inputs.Unchanged, Summary: "Only docs."},
		"Changes no input of the image, but changes the workflow that builds it.": {
			Outcome: inputs.Unchanged, Notices: []inputs.Notice{notice},
		},
	} {
		testkit.Equal(t, want, statusText(verdict), want)
	}
}
