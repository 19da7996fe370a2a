package release

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/version"
)

var (
	ci      = access.Actor{Name: "ci", Role: access.CI}
	manager = access.Actor{Name: "manager", Role: access.Manager}
)

// product has a line for 1.0, and a lead that shares its repository with the agent.
func product(t *testing.T) *config.Project {
	t.Helper()
	c, err := config.Parse("/etc/holdfast.yaml", []byte(`projects:
  - name: product
    lines: [{name: "1.0"}]
    writeBack: {via: commit, files: [{path: images.yaml}]}
    components:
      - {name: controller, repo: controller, image: org/controller, lead: true}
      - {name: agent, repo: controller, image: org/agent, needs: [controller]}
      - {name: mesh, repo: mesh, image: org/mesh}
      - {name: adapter, repo: adapter, image: org/adapter, needs: [mesh]}
      - {name: proxy, repo: proxy, image: org/proxy, needs: [adapter]}
`))
	testkit.NoError(t, err)
	return c.Projects[0]
}

// planOf returns a plan with no more than a project's names and targets.
func planOf(project *config.Project) *plan.Plan {
	p := &plan.Plan{Targets: project.Targets(), WriteBack: &plan.WriteBack{}}
	for _, c := range project.Components {
		p.Components = append(p.Components, plan.Component{Name: c.Name, Lead: c.Lead})
	}
	return p
}

func parse(t *testing.T, text string) version.Version {
	t.Helper()
	v, err := version.Parse(text)
	testkit.NoError(t, err)
	return v
}

// historyOf reads releases such as "v1.0.0 published". A third word marks one as imported.
func historyOf(t *testing.T, releases ...string) plan.History {
	t.Helper()
	var past []plan.Past
	for _, release := range releases {
		words := strings.Fields(release)
		past = append(past, plan.Past{Version: parse(t, words[0]), State: plan.State(words[1]), Imported: len(words) > 2})
	}
	return plan.NewHistory(past)
}

// refused checks that err is a refusal with a text or, for "", that there is none.
func refused(t *testing.T, what string, err error, text string) {
	t.Helper()
	testkit.Fails(t, what, err, fault.Refused, text)
}
