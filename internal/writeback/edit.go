package writeback

import (
	"cmp"
	"maps"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/holdfast-release/holdfast/internal/consumer"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
)

// Edit is the pinned files on one commit.
type Edit struct {
	// Diff is in the unified format.
	Diff string

	base gitrepo.Commit
	// files has the new text of each file that changes.
	files map[string]string
}

// IsEmpty reports whether the files already match the matrix.
func (e Edit) IsEmpty() bool { return len(e.files) == 0 }

// Prepare works out a request's edit. It writes nothing.
func Prepare(repo *gitrepo.Repo, request Request) (Edit, error) {
	base, err := baseOf(repo, request)
	if err != nil {
		return Edit{}, err
	}
	edit := Edit{base: base, files: map[string]string{}}
	originals := map[string]string{}
	for _, file := range request.Files {
		content, err := repo.ReadFile(base, file.Path)
		if err != nil {
			return Edit{}, err
		}
		originals[file.Path] = string(content)
		// A file may be listed twice, with other options.
		text := cmp.Or(edit.files[file.Path], string(content))
		pinned, err := consumer.Pin(file.Path, text, request.Matrix, file.Options)
		if err != nil {
			return Edit{}, err
		}
		if pinned.Text != string(content) {
			edit.files[file.Path] = pinned.Text
		}
	}
	for _, name := range slices.Sorted(maps.Keys(edit.files)) {
		edit.Diff += udiff.Unified("a/"+name, "b/"+name, originals[name], edit.files[name])
	}
	return edit, nil
}

func baseOf(repo *gitrepo.Repo, request Request) (gitrepo.Commit, error) {
	if request.Base != "" {
		return repo.Commit(request.Base)
	}
	return repo.Branch(request.Branch)
}
