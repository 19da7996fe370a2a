package gitrepo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// Repo is an open repository. It is not safe across goroutines.
type Repo struct {
	source  Source
	storage *filesystem.Storage
	objects *objects
	shallow map[plumbing.Hash]bool
	refs    map[plumbing.ReferenceName]*plumbing.Reference
	// checkedOut is the branch that git refuses to push to, as the work tree would fall behind it; or "".
	checkedOut plumbing.ReferenceName
	// damage is the first failure to read something that the repository should hold.
	damage error
}

const objectCacheSize = 32 * cache.MiByte

func openStorage(dir string) *filesystem.Storage {
	return filesystem.NewStorageWithOptions(osfs.New(dir), cache.NewObjectLRU(objectCacheSize), filesystem.Options{KeepDescriptors: true})
}

var unsupportedFormat = regexp.MustCompile(`(?im)^\s*(objectformat\s*=\s*sha256|refstorage\s*=\s*reftable)`)

var takesPushes = regexp.MustCompile(`(?im)^\s*(bare\s*=\s*true|denyCurrentBranch\s*=\s*(updateInstead|ignore|warn|false))`)

// open goes around git.Open, which refuses partial clones for their extensions.
func open(source Source, dir string) (*Repo, error) {
	gitDir := dir
	if dotGit := filepath.Join(dir, ".git"); exists(dotGit) {
		gitDir = pointedTo(dotGit, "gitdir:", dir, dotGit)
	}
	common := pointedTo(filepath.Join(gitDir, "commondir"), "", gitDir, gitDir)
	if !exists(filepath.Join(gitDir, "HEAD")) || !exists(filepath.Join(common, "objects")) {
		return nil, fault.Invalid.Errorf("%s is not a git repository: give the folder that holds .git, or a URL", dir)
	}
	settings, _ := os.ReadFile(filepath.Join(common, "config"))
	if unsupportedFormat.Match(settings) {
		return nil, fmt.Errorf("%s uses %s, which Holdfast cannot read", dir, unsupportedFormat.FindSubmatch(settings)[1])
	}
	r := &Repo{source: source, storage: openStorage(common), shallow: map[plumbing.Hash]bool{}, refs: map[plumbing.ReferenceName]*plumbing.Reference{}}
	r.objects = newObjects(filepath.Join(common, "objects"))
	boundary, err := r.storage.Shallow()
	for _, id := range boundary {
		r.shallow[id] = true
	}
	refs, refsErr := allRefs(r.storage)
	for _, ref := range refs {
		r.refs[ref.Name()] = ref
	}
	// A linked work tree has a HEAD of its own.
	head, headErr := os.ReadFile(filepath.Join(gitDir, "HEAD"))
	r.refs[plumbing.HEAD] = plumbing.NewReferenceFromStrings("HEAD", strings.TrimSpace(string(head)))
	if err := errors.Join(err, refsErr, headErr); err != nil {
		return nil, fmt.Errorf("opening %s: %w", source, err)
	}
	if gitDir != dir && !takesPushes.Match(settings) {
		r.checkedOut = r.refs[plumbing.HEAD].Target()
	}
	return r, nil
}

// pointedTo returns the folder that a one-line file names, or fallback if there is no such file.
func pointedTo(file, prefix, base, fallback string) string {
	content, err := os.ReadFile(file)
	if err != nil {
		return fallback
	}
	return absolute(base, strings.TrimSpace(strings.TrimPrefix(string(content), prefix)))
}

func absolute(base, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(base, name)
}

func allRefs(storage *filesystem.Storage) (refs []*plumbing.Reference, err error) {
	iterator, err := storage.IterReferences()
	if err != nil {
		return nil, err
	}
	err = iterator.ForEach(func(ref *plumbing.Reference) error {
		refs = append(refs, ref)
		return nil
	})
	return refs, err
}

func (r *Repo) close() {
	r.objects.close()
	_ = r.storage.Close() // Only files open for reading are closed.
}

// IsShallow reports whether the clone lacks part of its history.
func (r *Repo) IsShallow() bool { return len(r.shallow) > 0 }

// ErrShallow explains that an answer needs history which a shallow clone lacks.
func (r *Repo) ErrShallow(what string) error {
	return fmt.Errorf("%s is a shallow clone, so %s: run \"git fetch --unshallow --tags\" in it", r.source, what)
}

// read returns an object; one that is absent is tree.ErrMissing.
func (r *Repo) read(id plumbing.Hash) (plumbing.ObjectType, []byte, error) {
	o, err := r.objects.read(id)
	if err != nil && !errors.Is(err, tree.ErrMissing) {
		err = r.damaged(id, err)
	}
	return o.Kind, o.Content, err
}

func (r *Repo) damaged(id plumbing.Hash, err error) error {
	r.damage = fmt.Errorf("object %s of %s: %w", id, r.source, err)
	return r.damage
}

// Object implements tree.Objects.
func (r *Repo) Object(id tree.ID) ([]byte, error) {
	_, content, err := r.read(plumbing.Hash(id))
	if errors.Is(err, tree.ErrMissing) {
		return nil, r.damaged(plumbing.Hash(id), err)
	}
	return content, err
}

// ReadFile returns a file at a commit. One that is not there is fault.NotFound.
func (r *Repo) ReadFile(commit Commit, name string) ([]byte, error) {
	snapshot := tree.NewStore(r).Snapshot(commit.Tree)
	entry := snapshot.Lookup(name)
	if err := snapshot.Err(); err != nil {
		return nil, err
	}
	if !entry.Mode.IsFile() {
		return nil, fault.NotFound.Errorf("%s has no file %s at %.10s", r.source, name, commit.ID)
	}
	return snapshot.Read(name, entry)
}
