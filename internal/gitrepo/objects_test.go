package gitrepo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// withDeltas returns a repository whose objects are alike enough to be packed as chains of deltas, and their ids.
func withDeltas(t *testing.T) (*testkit.Repo, []string) {
	repo := testkit.NewRepo(t)
	for i := range 12 {
		// A window that slides makes each version most like its neighbours.
		text := ""
		for line := range 200 {
			text += fmt.Sprintln(plumbing.ComputeHash(plumbing.BlobObject, fmt.Append(nil, 20*i+line)))
		}
		repo.Commit("Slide", testkit.Files{"dir/file": text, "empty": ""})
	}
	repo.Git("tag", "-am", "Annotated", "v1")
	return repo, strings.Fields(repo.Git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)"))
}

func openObjects(t *testing.T, repo *testkit.Repo) *objects {
	s := newObjects(filepath.Join(repo.Dir, "objects"))
	t.Cleanup(s.close)
	return s
}

// readAll checks each object that can be read against its id, and returns the failures.
func readAll(t *testing.T, s *objects, ids []string) (failures error) {
	t.Helper()
	for _, id := range ids {
		o, err := s.read(plumbing.NewHash(id))
		failures = errors.Join(failures, err)
		if err == nil {
			testkit.Equal(t, "the hash of what was read", plumbing.ComputeHash(o.Kind, o.Content).String(), id)
		}
	}
	return failures
}

func packFile(t *testing.T, repo *testkit.Repo, extension string) string {
	names, _ := filepath.Glob(filepath.Join(repo.Dir, "objects", "pack", "*"+extension))
	if len(names) != 1 {
		t.Fatalf("the packs are %v", names)
	}
	testkit.NoError(t, os.Chmod(names[0], 0o600))
	return names[0]
}

func TestObjectsAreReadHoweverTheyAreStored(t *testing.T) {
	repo, ids := withDeltas(t)
	s := openObjects(t, repo)
	testkit.NoError(t, readAll(t, s, ids))
	for _, byOffset := range []string{"false", "true"} {
		repo.Git("-c", "repack.useDeltaBaseOffset="+byOffset, "repack", "-adfq")
		chains := repo.Git("verify-pack", "-s", packFile(t, repo, ".idx"))
		if !strings.Contains(chains, "chain length = 2") {
			t.Fatalf("the pack has no chain of deltas:\n%s", chains)
		}
		testkit.NoError(t, readAll(t, s, ids)) // It was opened before git repacked.
		testkit.NoError(t, readAll(t, openObjects(t, repo), ids))
	}

	// This puts offsets past 100 bytes in the table that is meant for those past 2 GiB.
	testkit.NoError(t, os.Remove(packFile(t, repo, ".idx")))
	repo.Git("index-pack", "--index-version=2,100", packFile(t, repo, ".pack"))
	testkit.NoError(t, readAll(t, openObjects(t, repo), ids))

	borrower := testkit.NewRepo(t)
	testkit.WriteFile(t, filepath.Join(borrower.Dir, "objects/info/alternates"), filepath.Join(repo.Dir, "objects"))
	testkit.NoError(t, readAll(t, openObjects(t, borrower), ids))

	if _, err := s.read(plumbing.Hash{1}); !errors.Is(err, tree.ErrMissing) {
		t.Errorf("an absent object gives %v", err)
	}
	for _, id := range ids {
		found, err := openObjects(t, repo).startingWith(plumbing.NewHash(id)[0])
		if err != nil || !strings.Contains(fmt.Sprint(found), id) {
			t.Errorf("%s is not among %v: %v", id, found, err)
		}
	}
}

func TestATruncatedOrDamagedPackIsAnError(t *testing.T) {
	repo, ids := withDeltas(t)
	repo.Git("repack", "-adfq")
	for _, extension := range []string{".pack", ".idx"} {
		name := packFile(t, repo, extension)
		whole := testkit.ReadFile(t, name)
		half := len(whole) / 2
		for _, damaged := range []string{
			"",
			whole[:half],
			whole[:half] + strings.Repeat("\xff", half),
			whole[:half] + strings.Repeat("\x00", half),
		} {
			testkit.WriteFile(t, name, damaged)
			if readAll(t, openObjects(t, repo), ids) == nil {
				t.Errorf("a damaged %s of %d bytes was read", extension, len(damaged))
			}
		}
		testkit.WriteFile(t, name, whole)
	}
}
