// Package gitrepo reads git repositories and writes refs to them.
//
// A local path is read in place. A remote is mirrored in a bare repository that
// is only a cache: when it is missing, damaged or overgrown, it is fetched anew.
package gitrepo

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/go-git/go-git/v5"
	gitconfig "github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"
	"github.com/gofrs/flock"

	"github.com/holdfast-release/holdfast/internal/fault"
)

const (
	listTimeout  = time.Minute
	fetchTimeout = 30 * time.Minute
	lockRetry    = 20 * time.Millisecond
	// maxPacks bounds a mirror: each fetch adds a pack, and go-git cannot repack well.
	maxPacks = 200
)

// Mirrors is the folder that holds the mirrors.
type Mirrors struct {
	Dir string
	// Progress, if set, hears of each whole clone, which can take minutes.
	Progress func(format string, args ...any)
}

// With calls use with an up-to-date repository, which is valid only during the
// call. If a mirror proves damaged, it is rebuilt and use is called again.
func (m Mirrors) With(ctx context.Context, source Source, use func(*Repo) error) error {
	if source.IsLocal() {
		_, err := visit(source, source.String(), use)
		return err
	}
	c, err := source.connect(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(m.Dir, 0o700); err != nil {
		return err
	}
	sum := sha256.Sum256([]byte(source.String()))
	dir := filepath.Join(m.Dir, fmt.Sprintf("%s-%x.git", path.Base(source.Path()), sum[:8]))
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("waiting for the mirror of %s: %w", source, err)
	}
	defer lock.Close()
	_ = os.Chtimes(lock.Path(), time.Time{}, time.Now()) // At worst, Prune costs a fetch.

	refs, err := c.list(ctx)
	if err != nil {
		return err
	}
	if packs, _ := filepath.Glob(filepath.Join(dir, "objects", "pack", "*.pack")); len(packs) > 0 && len(packs) < maxPacks {
		err := c.fetch(ctx, dir, refs)
		if ctx.Err() != nil || fault.KindOf(err) == fault.Unavailable {
			return err
		}
		if err == nil {
			if damaged, err := visit(source, dir, use); !damaged {
				return err
			}
		}
	}
	done := m.announce(source)
	err = c.rebuild(ctx, dir, refs)
	if done(); err != nil {
		return err
	}
	_, err = visit(source, dir, use)
	return err
}

func visit(source Source, dir string, use func(*Repo) error) (damaged bool, err error) {
	repo, err := open(source, dir)
	if err != nil {
		return true, err
	}
	defer repo.close()
	err = use(repo)
	if repo.damage != nil && !source.IsLocal() {
		return true, repo.damage
	}
	return false, err
}

// advertisement is a remote's branches, tags and default branch.
type advertisement struct {
	refs map[plumbing.ReferenceName]plumbing.Hash
	head plumbing.ReferenceName
}

func (c connection) remoteConfig() *gitconfig.RemoteConfig {
	remote := &gitconfig.RemoteConfig{Name: "origin", URLs: []string{c.String()}, Fetch: []gitconfig.RefSpec{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"}}
	if c.Also != "" {
		remote.Fetch = append(remote.Fetch, gitconfig.RefSpec("+"+c.Also+":"+c.Also))
	}
	return remote
}

func (c connection) list(ctx context.Context) (advertisement, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	listed, err := git.NewRemote(memory.NewStorage(), c.remoteConfig()).ListContext(ctx, &git.ListOptions{Auth: c.auth, CABundle: c.caBundle})
	if errors.Is(err, transport.ErrEmptyRemoteRepository) {
		return advertisement{}, fmt.Errorf("%s has no commits yet", c.String())
	}
	if err != nil {
		return advertisement{}, c.explain("reading", err)
	}
	return c.advertise(listed), nil
}

func (c connection) advertise(refs []*plumbing.Reference) advertisement {
	a := advertisement{refs: map[plumbing.ReferenceName]plumbing.Hash{}}
	for _, ref := range refs {
		if ref.Name() == plumbing.HEAD {
			a.head = ref.Target()
		} else if ref.Name().IsBranch() || ref.Name().IsTag() || ref.Name().String() == c.Also {
			a.refs[ref.Name()] = ref.Hash()
		}
	}
	return a
}

func (c connection) fetch(ctx context.Context, dir string, want advertisement) error {
	storage := openStorage(dir)
	defer storage.Close()
	refs, err := allRefs(storage)
	if err != nil {
		return err
	}
	have := c.advertise(refs)
	if !maps.Equal(have.refs, want.refs) {
		ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		options := &git.FetchOptions{Auth: c.auth, CABundle: c.caBundle, Force: true, Prune: true, Tags: git.NoTags}
		if err := git.NewRemote(storage, c.remoteConfig()).FetchContext(ctx, options); err != nil && !errors.Is(err, git.NoErrAlreadyUpToDate) {
			return c.explain("fetching", err)
		}
	}
	if want.head == "" {
		want.head = plumbing.NewBranchReferenceName("main")
	}
	if have.head == want.head {
		return nil
	}
	return storage.SetReference(plumbing.NewSymbolicReference(plumbing.HEAD, want.head))
}

// rebuild fetches into a fresh folder, so that a failure leaves the old mirror as it was.
func (c connection) rebuild(ctx context.Context, dir string, want advertisement) error {
	fresh := dir + ".new"
	if err := os.RemoveAll(fresh); err != nil {
		return err
	}
	if _, err := git.PlainInit(fresh, true); err != nil {
		return err
	}
	if err := c.fetch(ctx, fresh, want); err != nil {
		return errors.Join(err, os.RemoveAll(fresh))
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(fresh, dir)
}
