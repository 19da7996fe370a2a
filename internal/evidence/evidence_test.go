package evidence

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/paging"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/testkit/storekit"
)

var project = &config.Project{Name: "shop", Components: []*config.Component{{Name: "mesh"}, {Name: "proxy"}, {Name: "lead"}}}

func digest(digit string) string { return "sha256:" + strings.Repeat(digit, 64) }

// newService has v1.0.0, with the mesh and the proxy.
func newService(t *testing.T) *Service {
	t.Helper()
	s := &Service{Store: storekit.Open(t)}
	testkit.NoError(t, s.Store.CreateRelease(t.Context(), &store.Release{
		Project: "shop", Version: "v1.0.0", VersionKey: "1.0.0", State: plan.Published,
		Shipped: []plan.Shipped{
			{Component: matrix.Component{Name: "mesh", Tag: "v1.0.0", Digest: digest("a")}},
			{Component: matrix.Component{Name: "proxy", Tag: "v1.0.0", Digest: digest("b")}},
		},
	}))
	return s
}

func TestWhichImagesAResultIsAbout(t *testing.T) {
	s := newService(t)
	other := compat.Digests{"mesh": digest("c")}
	for name, c := range map[string]struct {
		given TestResult
		want  compat.Digests
	}{
		"a release":     {TestResult{Release: "v1.0.0"}, compat.Digests{"mesh": digest("a"), "proxy": digest("b")}},
		"a part of one": {TestResult{Release: "v1.0.0", Components: []string{"proxy"}}, compat.Digests{"proxy": digest("b")}},
		"one replaced":  {TestResult{Release: "v1.0.0", Digests: other}, compat.Digests{"mesh": digest("c"), "proxy": digest("b")}},
		"digests alone": {TestResult{Digests: other}, other},
	} {
		_, err := s.Add(t.Context(), access.System, project, c.given)
		testkit.NoError(t, err)
		stored, _, err := s.List(t.Context(), access.System, project, paging.Page{Limit: 1})
		testkit.NoError(t, err)
		testkit.Equal(t, name, stored[0].Digests, c.want)
	}
}

func TestABadResultStoresNothing(t *testing.T) {
	s := newService(t)
	for text, c := range map[string]struct {
		given TestResult
		kind  fault.Kind
	}{
		"name a release, or give digests": {TestResult{}, fault.Invalid},
		"there is no release v2.0.0":      {TestResult{Release: "v2.0.0"}, fault.NotFound},
		"not a component of the release":  {TestResult{Release: "v1.0.0", Components: []string{"lead"}}, fault.Invalid},
		"is not a digest":                 {TestResult{Digests: compat.Digests{"mesh": "latest"}}, fault.Invalid},
		"hold no credentials":             {TestResult{Release: "v1.0.0", URL: "https://a:b@ci.example"}, fault.Invalid},
	} {
		_, err := s.Add(t.Context(), access.System, project, c.given)
		testkit.Fails(t, text, err, c.kind, text)
	}
	testkit.Equal(t, "the audit log", storekit.Events(t, s.Store), nil)
}

func TestWhichPairsGetAGrid(t *testing.T) {
	s := newService(t)
	for named, want := range map[string][]string{
		"":           {"mesh proxy", "mesh lead", "proxy lead"},
		"proxy":      {"mesh proxy", "proxy lead"},
		"lead proxy": {"proxy lead"},
	} {
		grids, err := s.Grids(t.Context(), access.System, project, strings.Fields(named), 8)
		testkit.NoError(t, err)
		var pairs []string
		for _, grid := range grids {
			pairs = append(pairs, grid.Rows+" "+grid.Columns)
		}
		testkit.Equal(t, named, pairs, want)
	}
}
