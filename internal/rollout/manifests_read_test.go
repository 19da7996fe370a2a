package rollout

import (
	"fmt"
	"testing"

	"github.com/holdfast-release/holdfast/internal/catalogue"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/rollout/machine"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/version"
)

func TestWhichReleasesManifestsAreComparedWith(t *testing.T) {
	var pasts []plan.Past
	// 2.0.0 and 3.0.0 have the same image.
	for i, digest := range []string{"a", "b", "b", "c", "d"} {
		v, err := version.Parse(fmt.Sprintf("%d.0.0", i+1))
		testkit.NoError(t, err)
		entry := plan.Shipped{Component: matrix.Component{Name: "app", Image: "org/app", Digest: digest}}
		pasts = append(pasts, plan.Past{Version: v, State: plan.Published, Shipped: []plan.Shipped{entry}})
	}
	history := plan.NewHistory(pasts)
	majors := func(releases []plan.Past) (text string) {
		for _, past := range releases {
			text += past.Version.String()[:1]
		}
		return text
	}
	for name, c := range map[string]struct{ running, rolledOut, target, from, others string }{
		"a step":                    {"3.0.0", "3.0.0", "4.0.0", "3", ""},
		"a jump":                    {"1.0.0", "", "5.0.0", "1", "432"},
		"down":                      {"5.0.0", "5.0.0", "4.0.0", "5", ""},
		"known only by its images":  {"3.0.0", "", "4.0.0", "32", ""},
		"the target's images run":   {"3.0.0", "", "3.0.0", "21", ""},
		"the same release again":    {"4.0.0", "4.0.0", "4.0.0", "3", "21"},
		"no known release is there": {"", "", "3.0.0", "", "21"},
	} {
		p := &preview{releases: catalogue.New(&config.Project{}, history)}
		p.running, _ = p.releases.Release(c.running)
		p.target, _ = p.releases.Release(c.target)
		if c.rolledOut != "" {
			p.latest = &store.Rollout{Record: machine.Record{Version: c.rolledOut, Condition: machine.Ended}}
		}
		w := p.wayThrough(history)
		got := []string{w.to.Version.String(), majors(w.from), majors(w.others)}
		testkit.Equal(t, name, got, []string{c.target, c.from, c.others})
	}
}
