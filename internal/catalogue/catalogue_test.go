package catalogue

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/version"
	"github.com/holdfast-release/holdfast/internal/waves"
)

var project = &config.Project{Name: "shop", Components: []*config.Component{
	{Name: "mesh", Image: "org/mesh", ConfigKey: "meshImage"},
}}

func shop(t *testing.T) Catalogue {
	t.Helper()
	var history []plan.Past
	for name, state := range map[string]plan.State{"v1.0.0": plan.Published, "v1.1.0": plan.Withdrawn, "v1.2.0": plan.Failed} {
		v, err := version.Parse(name)
		testkit.NoError(t, err)
		past := plan.Past{Version: v, State: state}
		if state != plan.Failed {
			mesh := matrix.Component{Name: "mesh", Image: "org/mesh", Tag: name, Digest: "sha256:" + name, ConfigKey: "old"}
			past.Shipped = []plan.Shipped{{Component: mesh}}
		}
		history = append(history, past)
	}
	return New(project, plan.NewHistory(history))
}

func TestRelease(t *testing.T) {
	for name, c := range map[string]struct {
		kind        fault.Kind
		text, found string
	}{
		"v1.0.0": {found: "v1.0.0"},
		"1.0.0":  {found: "v1.0.0"},
		"v1.1.0": {found: "v1.1.0"},
		"v1.2.0": {kind: fault.Refused, text: "v1.2.0 is failed"},
		"v2.0.0": {kind: fault.NotFound, text: "there is no release v2.0.0"},
		"soon":   {kind: fault.Invalid, text: "soon"},
	} {
		m, err := shop(t).Release(name)
		testkit.Fails(t, name, err, c.kind, c.text)
		testkit.Equal(t, name, m.Version, c.found)
	}
}

func TestAWithdrawnReleaseHasAMatrixButIsNotPublished(t *testing.T) {
	testkit.Equal(t, "published", shop(t).Published(), []string{"v1.0.0"})
	testkit.Equal(t, "v1.1.0", shop(t).IsPublished("v1.1.0"), false)
}

func TestAClusterGetsTodaysKeyAndTheMatrixKeepsItsOwn(t *testing.T) {
	testkit.Equal(t, "a key that was corrected", shop(t).Matrices[0].Components[0].ConfigKey, "meshImage")
	shipped := []plan.Shipped{{Component: matrix.Component{Name: "mesh"}}}
	testkit.Equal(t, "for a cluster",
		New(project, plan.History{{Shipped: shipped}}).Matrices[0].Components[0].ConfigKey, "meshImage")
	testkit.Equal(t, "the matrix itself", Matrix("shop", "v1.0.0", shipped).Components[0].ConfigKey, "")
}

func TestTheMixIsWhatMostPodsRun(t *testing.T) {
	c := shop(t)
	running, err := c.Release("v1.0.0")
	testkit.NoError(t, err)
	for want, references := range map[string][]string{
		"v1.0.0": nil,
		"v1.1.0": {"org/mesh@sha256:v1.1.0", "org/mesh:v1.0.0"},
		"v0.9.0": {"org/mesh:v0.9.0"},
		"":       {"org/mesh@sha256:unknown"},
	} {
		var uses []waves.Use
		for _, reference := range references {
			uses = append(uses, waves.Use{Component: "mesh", Reference: reference})
		}
		testkit.Equal(t, fmt.Sprint(references), c.Mix(uses, running), compat.Mix{"mesh": want})
	}
}

func TestAnImageThatIsNotBuiltYetIsExpectedWithZeros(t *testing.T) {
	for digest, want := range map[string]string{"": "sha256:" + strings.Repeat("0", 64), "sha256:a": "sha256:a"} {
		p := plan.Plan{Version: "v2.0.0", Components: []plan.Component{{Name: "mesh", Action: plan.Publish, Digest: digest}}}
		testkit.Equal(t, digest, Expected(project, p).Components[0].Digest, want)
	}
}
