package writeback

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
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
	// Remarks are the mentions that were left, and what else a person should know.
	Remarks []string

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
		options := file.Options
		options.LookUp = request.LookUp
		pinned, err := consumer.Pin(file.Path, text, request.Matrix, options)
		if errors.Is(err, consumer.ErrUnresolved) {
			return Edit{}, fmt.Errorf("%w\n  %s", err, consumer.MarkerHint)
		}
		if err != nil {
			return Edit{}, err
		}
		edit.Remarks = append(edit.Remarks, consumer.Remarks(file.Path, pinned.Mentions)...)
		if pinned.Text != string(content) {
			edit.files[file.Path] = pinned.Text
		}
	}
	edit.Diff = diffOf(originals, edit.files)
	return edit, nil
}

func diffOf(originals, edited map[string]string) (diff string) {
	for _, name := range slices.Sorted(maps.Keys(edited)) {
		diff += udiff.Unified("a/"+name, "b/"+name, originals[name], edited[name])
	}
	return diff
}

// editBetween returns what a later commit has done to a request's files since its base.
func editBetween(repo *gitrepo.Repo, request Request, later gitrepo.Commit) (Edit, error) {
	base, err := baseOf(repo, request)
	if err != nil {
		return Edit{}, err
	}
	edit := Edit{base: base, files: map[string]string{}}
	originals := map[string]string{}
	for _, file := range request.Files {
		before, beforeErr := repo.ReadFile(base, file.Path)
		after, afterErr := repo.ReadFile(later, file.Path)
		if err := cmp.Or(beforeErr, unlessMissing(afterErr)); err != nil {
			return Edit{}, err
		}
		if !bytes.Equal(before, after) {
			originals[file.Path] = string(before)
			edit.files[file.Path] = string(after)
		}
	}
	edit.Diff = diffOf(originals, edit.files)
	return edit, nil
}

func baseOf(repo *gitrepo.Repo, request Request) (gitrepo.Commit, error) {
	if request.Base != "" {
		return repo.Commit(request.Base)
	}
	return repo.Branch(request.Branch)
}
