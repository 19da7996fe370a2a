package gitrepo

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/repourl"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestHolds(t *testing.T) {
	origin := testkit.NewRepo(t)
	first := origin.Commit("First", testkit.Files{"a": "1"})
	moved := origin.Commit("Moved to a draft", testkit.Files{"a": "2"})
	origin.Git("branch", "draft", origin.Commit("Draft", testkit.Files{"a": "3"}))
	dropped := origin.Commit("Dropped", testkit.Files{"a": "4"})
	origin.Git("update-ref", "refs/heads/main", first)
	origin.Commit("After the force push", testkit.Files{"a": "5"})
	origin.Git("tag", "of-a-tree", "main^{tree}")
	location, err := repourl.Parse(origin.Dir, "/")
	testkit.NoError(t, err)
	testkit.NoError(t, Mirrors{}.With(t.Context(), Source{Location: location}, func(repo *Repo) error {
		for name, c := range map[string]struct {
			ref, commit string
			want        bool
		}{
			"an ancestor":            {"main", first, true},
			"on another branch":      {"main", moved, false},
			"on any branch":          {"", moved, true},
			"with a branch now gone": {"gone", moved, true},
			"on none":                {"", dropped, false},
			"pruned":                 {"main", strings.Repeat("a", 40), false},
		} {
			holds, err := repo.Holds(c.ref, c.commit)
			testkit.NoError(t, err)
			testkit.Equal(t, name, holds, c.want)
		}
		return nil
	}))
}
