package release_test

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/version"
)

// age makes a release as a binary without frozen targets stored it, and returns its id.
func (s *shop) age(name string) string {
	s.t.Helper()
	v, err := version.Parse(name)
	testkit.NoError(s.t, err)
	r, err := s.releases.Store.Release(s.t.Context(), "shop", v)
	testkit.NoError(s.t, err)
	r.Plan.Targets = nil
	r.Plan.Identify()
	r.Frozen = false
	r.WriteBackKey = ""
	r.Replanned = true
	testkit.NoError(s.t, s.releases.Store.SaveRelease(s.t.Context(), r))
	return r.Plan.ID
}

func TestAnOlderBinarysReleaseFinishesWhereItsPlanSays(t *testing.T) {
	s := newShop(t)
	s.start("v1.0.0")
	id := s.age("v1.0.0")
	fork := testkit.NewRepo(t)
	s.edit(s.mesh.Dir, fork.Dir)
	s.edit("images.yaml", "other.yaml")
	s.advance("v1.0.0")
	view := s.buildLead("v1.0.0")
	testkit.Equal(t, "the release", []string{string(view.State), view.ID}, []string{"published", id})
	testkit.Equal(t, "the tags", []string{s.mesh.Tags(), fork.Tags()}, []string{"v1.0.0", ""})
}

func TestAnOlderBinarysReleaseWaitsForSettingsThatHaveGone(t *testing.T) {
	s := newShop(t)
	whole := s.releases.Config.Text
	s.start("v1.0.0")
	s.age("v1.0.0")
	s.edit("writeBack:", "#")
	if failed := s.advance("v1.0.0"); !strings.Contains(failed.Error, "no longer has its write-back") {
		t.Fatalf("got %+v", failed.Trouble)
	}
	testkit.Equal(t, "the mesh's tags", s.mesh.Tags(), "")
	s.open(whole)
	s.must(s.releases.Retry(t.Context(), access.System, s.project, "v1.0.0"))
	s.advance("v1.0.0")
	testkit.Equal(t, "with them back", s.buildLead("v1.0.0").State, plan.Published)
}

func TestAPublishedMatrixDoesNotFollowTheConfiguration(t *testing.T) {
	s := newShop(t)
	s.start("v1.0.0")
	s.advance("v1.0.0")
	s.buildLead("v1.0.0")
	keys := func() (found []string) {
		for _, name := range []string{"v1.0.0", ""} {
			m, err := s.releases.Matrix(t.Context(), access.System, s.project, name)
			testkit.NoError(t, err)
			found = append(found, m.Components[0].ConfigKey)
		}
		return found
	}
	s.edit("name: mesh,", "name: mesh, configKey: first,")
	testkit.Equal(t, "after an edit", keys(), []string{"", ""})

	s.age("v1.0.0")
	s.edit()
	testkit.Equal(t, "as an older binary served it", keys(), []string{"first", "first"})
	s.edit("first", "second")
	testkit.Equal(t, "after the next edit", keys(), []string{"first", "first"})
}
