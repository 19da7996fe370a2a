package gitrepo

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// Draft is a commit that has not been pushed. The same arguments always give the same commit.
type Draft struct {
	ID      string
	Tree    tree.ID
	objects *memory.Storage
}

// Draft makes a commit on a parent, in which existing files have new text.
func (r *Repo) Draft(parent Commit, files map[string]string, message string, when time.Time) (Draft, error) {
	d := Draft{objects: memory.NewStorage()}
	root, err := d.rewrite(tree.NewStore(r), parent.Tree, "", files)
	if err != nil {
		return Draft{}, err
	}
	author := object.Signature{Name: "Holdfast", Email: "holdfast@users.noreply.invalid", When: when.UTC()}
	id, err := d.store(&object.Commit{Author: author, Committer: author, Message: message, TreeHash: root, ParentHashes: []plumbing.Hash{plumbing.NewHash(parent.ID)}})
	d.ID, d.Tree = id.String(), tree.ID(root)
	return d, err
}

func (d Draft) rewrite(trees *tree.Store, id tree.ID, dir string, files map[string]string) (plumbing.Hash, error) {
	entries, err := trees.Entries(id)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	var rewritten object.Tree
	for _, entry := range entries {
		name, hash := tree.Join(dir, entry.Name), plumbing.Hash(entry.ID)
		if text, changed := files[name]; changed {
			blob := &plumbing.MemoryObject{}
			blob.SetType(plumbing.BlobObject)
			_, _ = blob.Write([]byte(text)) // Memory does not fail.
			hash, err = d.objects.SetEncodedObject(blob)
		} else if holdsAny(name, files) {
			hash, err = d.rewrite(trees, entry.ID, name, files)
		}
		if err != nil {
			return plumbing.ZeroHash, err
		}
		rewritten.Entries = append(rewritten.Entries, object.TreeEntry{Name: entry.Name, Mode: filemode.FileMode(entry.Mode), Hash: hash})
	}
	sort.Sort(object.TreeEntrySorter(rewritten.Entries))
	return d.store(&rewritten)
}

func holdsAny(dir string, files map[string]string) bool {
	for name := range files {
		if strings.HasPrefix(name, dir+"/") {
			return true
		}
	}
	return false
}

func (d Draft) store(o object.Object) (plumbing.Hash, error) {
	encoded := &plumbing.MemoryObject{}
	if err := o.Encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return d.objects.SetEncodedObject(encoded)
}

// CheckPush reports a branch that is known not to take a commit.
func (r *Repo) CheckPush(branch string) error {
	switch name := plumbing.NewBranchReferenceName(branch); {
	case r.refs[name] == nil:
		return fault.NotFound.Errorf("%s has no branch %q of its own to commit to: make it, or set branch", r.source, branch)
	case name == r.checkedOut:
		return fault.Invalid.Errorf("%s is checked out in %s, so git refuses a push to it: use a bare repository, or run \"git config receive.denyCurrentBranch updateInstead\" there", branch, r.source)
	}
	return nil
}

// Push moves a branch to a draft if the branch is still at old, where "" means
// that it does not exist. Otherwise it returns the commit at which the branch is.
func (r *Repo) Push(ctx context.Context, branch, old string, d Draft) (instead string, err error) {
	name := plumbing.NewBranchReferenceName(branch)
	if err := name.Validate(); err != nil {
		return "", fmt.Errorf("%q cannot name a branch", branch)
	}
	return r.push(ctx, &packp.Command{Name: name, Old: plumbing.NewHash(old), New: plumbing.NewHash(d.ID)}, d.objects)
}

// Fork returns the newest commit that a head shares with a base.
func (r *Repo) Fork(base, head Commit) (Commit, error) {
	own, _, err := r.Between(base, head)
	if err != nil || len(own) == 0 {
		return head, err
	}
	var fork Commit
	for _, commit := range own {
		for _, id := range commit.Parents {
			if slices.ContainsFunc(own, func(c Commit) bool { return c.ID == id }) {
				continue
			}
			parent, err := r.Commit(id)
			if err != nil {
				return Commit{}, err
			}
			if fork.ID == "" || parent.Time.After(fork.Time) {
				fork = parent
			}
		}
	}
	if fork.ID == "" {
		return base, nil // The two have no history in common.
	}
	return fork, nil
}
