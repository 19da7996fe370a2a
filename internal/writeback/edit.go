package writeback

import (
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
	// originals has each file's text there, and files the new text of each that changes.
	originals, files map[string]string
}

// IsEmpty reports whether the files already match the matrix.
func (e Edit) IsEmpty() bool { return len(e.files) == 0 }

// Prepare works out a request's edit. It writes nothing.
func Prepare(repo *gitrepo.Repo, request Request) (Edit, error) {
	edit, err := emptyEdit(repo, request)
	if err != nil {
		return Edit{}, err
	}
	var peers consumer.Peers
	for _, file := range request.Files {
		peers.Add(file.Path, edit.originals[file.Path], request.Matrix)
	}
	for _, file := range request.Files {
		// A file may be listed twice, with other options.
		text := cmp.Or(edit.files[file.Path], edit.originals[file.Path])
		options := file.Options
		options.LookUp = request.LookUp
		options.Peers = peers
		pinned, err := consumer.Pin(file.Path, text, request.Matrix, options)
		if errors.Is(err, consumer.ErrUnresolved) {
			return Edit{}, fmt.Errorf("%w\n  %s", err, consumer.MarkerHint)
		}
		if err != nil {
			return Edit{}, err
		}
		edit.Remarks = append(edit.Remarks, consumer.Remarks(file.Path, pinned.Mentions)...)
		edit.set(file.Path, pinned.Text)
	}
	return edit.withDiff(), nil
}

// editBetween returns what a later commit has done to a request's files since its base.
func editBetween(repo *gitrepo.Repo, request Request, later gitrepo.Commit) (Edit, error) {
	edit, err := emptyEdit(repo, request)
	if err != nil {
		return Edit{}, err
	}
	for _, file := range request.Files {
		content, err := repo.ReadFile(later, file.Path)
		if err := unlessMissing(err); err != nil {
			return Edit{}, err
		}
		edit.set(file.Path, string(content))
	}
	return edit.withDiff(), nil
}

// emptyEdit reads a request's files at its base.
func emptyEdit(repo *gitrepo.Repo, request Request) (Edit, error) {
	base, err := baseOf(repo, request)
	if err != nil {
		return Edit{}, err
	}
	edit := Edit{base: base, originals: map[string]string{}, files: map[string]string{}}
	for _, file := range request.Files {
		content, err := repo.ReadFile(base, file.Path)
		if err != nil {
			return Edit{}, err
		}
		edit.originals[file.Path] = string(content)
	}
	return edit, nil
}

func (e Edit) set(name, text string) {
	if text != e.originals[name] {
		e.files[name] = text
	}
}

func (e Edit) withDiff() Edit {
	for _, name := range slices.Sorted(maps.Keys(e.files)) {
		e.Diff += udiff.Unified("a/"+name, "b/"+name, e.originals[name], e.files[name])
	}
	return e
}

func baseOf(repo *gitrepo.Repo, request Request) (gitrepo.Commit, error) {
	if request.Base != "" {
		return repo.Commit(request.Base)
	}
	return repo.Branch(request.Branch)
}
