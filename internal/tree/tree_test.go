package tree_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// gitObjects reads trees with git itself.
type gitObjects struct{ *testkit.Repo }

func (g gitObjects) Object(id tree.ID) ([]byte, error) {
	// The name after the object keeps Pipe from trimming its last bytes.
	_, raw, _ := strings.Cut(g.Pipe(id.String()+"\nend\n", "cat-file", "--batch"), "\n")
	return []byte(strings.TrimSuffix(raw, "\nend missing")), nil
}

func TestDiffAgreesWithGit(t *testing.T) {
	repo := testkit.NewRepo(t)
	random := rand.New(rand.NewPCG(3, 0))
	store := tree.NewStore(gitObjects{repo})
	// These names sort one way as files and another as folders.
	names := []string{"a", "a.b", "a-b", "a0", "b"}
	submodule := testkit.Submodule + strings.Repeat("1", 40)
	kinds := []string{"1", "2", testkit.Executable + "1", testkit.Symlink + "1", submodule, testkit.Deleted}
	root := func(commit string) tree.ID {
		id, err := hex.DecodeString(repo.Git("rev-parse", commit+"^{tree}"))
		testkit.NoError(t, err)
		return tree.ID(id)
	}
	from := repo.Commit("Start", testkit.Files{"a": "1"})
	for range 30 {
		files := testkit.Files{}
		for range 4 {
			name := names[random.IntN(len(names))]
			for range random.IntN(3) {
				name += "/" + names[random.IntN(len(names))]
			}
			files[name] = kinds[random.IntN(len(kinds))]
		}
		to := repo.Commit("Edit", files)
		changes, err := store.Diff(root(from), root(to))
		testkit.NoError(t, err)
		var got, want []string
		for _, c := range changes {
			got = append(got, fmt.Sprintf(":%06o %06o %s %s %s", c.Old.Mode, c.New.Mode, c.Old.ID, c.New.ID, c.Path))
		}
		for line := range strings.Lines(repo.Git("diff-tree", "-r", "--no-renames", from, to)) {
			want = append(want, strings.Join(slices.Delete(strings.Fields(line), 4, 5), " "))
		}
		testkit.Equal(t, "changes", got, want)
		from = to
	}
}

func TestDiffOpensOnlyTreesThatDiffer(t *testing.T) {
	objects := testkit.NewObjects()
	files := testkit.Files{}
	for i := range 100 {
		files[fmt.Sprintf("d%d/file", i)] = fmt.Sprint(i)
	}
	edited := files.With(testkit.Files{"d7/file": "new"})
	changes, err := tree.NewStore(objects).Diff(objects.Tree(files), objects.Tree(edited))
	testkit.NoError(t, err)
	testkit.Equal(t, "changes and reads", []int{len(changes), objects.Reads}, []int{1, 4})
}

func TestAbsurdTreesAreRefused(t *testing.T) {
	objects := testkit.NewObjects()
	wide := objects.Tree(nil)
	deep := objects.Tree(testkit.Files{"file": "1"})
	for range 40 {
		wide = objects.Add("tree", fmt.Sprintf("40000 a\x00%s40000 b\x00%[1]s", wide[:]))
	}
	for range 3000 {
		deep = objects.Add("tree", "40000 a\x00"+string(deep[:]))
	}
	for _, root := range []tree.ID{wide, deep} {
		store := tree.NewStore(objects)
		_, err := store.Diff(tree.ID{}, root)
		snapshot := store.Snapshot(root)
		for name := range snapshot.Files("") {
			t.Errorf("found %.20s", name)
		}
		if !errors.Is(err, tree.ErrTooLarge) || !errors.Is(snapshot.Err(), tree.ErrTooLarge) {
			t.Errorf("got %v and %v", err, snapshot.Err())
		}
	}
}

// FuzzEntries checks that a tree is refused, or gives only names that stay inside it.
func FuzzEntries(f *testing.F) {
	id := strings.Repeat("x", 20)
	for _, seed := range []string{
		"",
		"100644 a\x00" + id,
		"100664 a\x00" + id + "40000 b\x00" + id,
		"100644 a\x00short",
		"40000 ..\x00" + id,
		"100644 a/b\x00" + id,
		"7 a\x00" + id,
	} {
		f.Add(seed)
	}
	modes := []tree.Mode{tree.Dir, tree.Regular, tree.Executable, tree.Symlink, tree.Submodule}
	f.Fuzz(func(t *testing.T, raw string) {
		objects := testkit.NewObjects()
		entries, _ := tree.NewStore(objects).Entries(objects.Add("tree", raw))
		for _, e := range entries {
			escapes := e.Name == ".." || strings.Contains(e.Name, "/")
			inRaw := strings.Contains(raw, e.Name+"\x00"+string(e.ID[:]))
			if !slices.Contains(modes, e.Mode) || escapes || !inRaw {
				t.Errorf("accepted %+v", e)
			}
		}
	})
}
