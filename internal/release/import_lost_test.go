package release

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/watch"
)

func TestImportNamesWhatItCannotTell(t *testing.T) {
	announced := fates{"v1.0.0": plan.Published, "v1.1.0": plan.Withdrawn}
	for name, c := range map[string]struct {
		added, pinTag string
		hasLead       bool
		want          []string
	}{
		"nothing new":       {"", "v1", false, nil},
		"all is shown":      {"v1.0.0 v1.1.0", "", true, nil},
		"no GitHub release": {"v1.0.0 v1.2.0", "", true, []string{"state v1.2.0"}},
		"no digest":         {"v1.0.0", "v1", true, []string{"pin v1.0.0"}},
		"no lead": {"v0.9.0-rc1 v1.0.0-rc1 v1.0.0 v2.0.0-rc1 v2.0.0-rc2", "", false,
			[]string{"state v0.9.0-rc1 v1.0.0-rc1 v2.0.0-rc1 v2.0.0-rc2", "untagged-release v2.0.0"}},
	} {
		var added []watch.PastRelease
		for v := range strings.FieldsSeq(c.added) {
			shipped := []plan.Shipped{{Component: matrix.Component{PinTag: c.pinTag}}}
			added = append(added, watch.PastRelease{Version: parse(t, v), Plan: plan.Plan{Version: v}, Shipped: shipped})
		}
		var got []string
		for _, unknown := range unknownsOf(added, announced, historyOf(t, "v0.9.0 published"), c.hasLead) {
			got = append(got, unknown.Code+" "+strings.Join(unknown.Versions, " "))
		}
		testkit.Equal(t, name, got, c.want)
	}
}

func TestTheHighestVersionsAreNamed(t *testing.T) {
	for versions, want := range map[string]string{"1": "1", "1 2": "2 or 1", "1 2 3 4": "4, 3, 2 or a lower one"} {
		testkit.Equal(t, versions, anyOf(strings.Fields(versions)), want)
	}
}
