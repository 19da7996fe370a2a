package gitrepo

import (
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"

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
	id, err := d.store(&object.Commit{
		Author:       author,
		Committer:    author,
		Message:      message,
		TreeHash:     root,
		ParentHashes: []plumbing.Hash{plumbing.NewHash(parent.ID)},
	})
	d.ID = id.String()
	d.Tree = tree.ID(root)
	return d, err
}

// rewrite stores a copy of the tree of a folder, with the new text of the files below it.
func (d Draft) rewrite(trees *tree.Store, id tree.ID, dir string, files map[string]string) (plumbing.Hash, error) {
	entries, err := trees.Entries(id)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	var rewritten object.Tree
	for _, entry := range entries {
		name := tree.Join(dir, entry.Name)
		hash := plumbing.Hash(entry.ID)
		if text, changed := files[name]; changed {
			hash, err = d.storeBlob(text)
		} else if containsAny(name, files) {
			hash, err = d.rewrite(trees, entry.ID, name, files)
		}
		if err != nil {
			return plumbing.ZeroHash, err
		}
		mode := filemode.FileMode(entry.Mode)
		rewritten.Entries = append(rewritten.Entries, object.TreeEntry{Name: entry.Name, Mode: mode, Hash: hash})
	}
	sort.Sort(object.TreeEntrySorter(rewritten.Entries))
	return d.store(&rewritten)
}

func containsAny(dir string, files map[string]string) bool {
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

func (d Draft) storeBlob(text string) (plumbing.Hash, error) {
	blob := &plumbing.MemoryObject{}
	blob.SetType(plumbing.BlobObject)
	_, _ = blob.Write([]byte(text)) // A write to memory cannot fail.
	return d.objects.SetEncodedObject(blob)
}
