package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/go-git/go-git/v5"
	gitconfig "github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"
)

const (
	listTimeout  = time.Minute
	fetchTimeout = 30 * time.Minute
)

// advertisement is a remote's branches, tags and default branch.
type advertisement struct {
	refs map[plumbing.ReferenceName]plumbing.Hash
	head plumbing.ReferenceName
}

func (c connection) remoteConfig() *gitconfig.RemoteConfig {
	refSpecs := []gitconfig.RefSpec{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"}
	if c.ExtraRef != "" {
		refSpecs = append(refSpecs, gitconfig.RefSpec("+"+c.ExtraRef+":"+c.ExtraRef))
	}
	return &gitconfig.RemoteConfig{Name: "origin", URLs: []string{c.String()}, Fetch: refSpecs}
}

// list is "git ls-remote".
func (c connection) list(ctx context.Context) (advertisement, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	remote := git.NewRemote(memory.NewStorage(), c.remoteConfig())
	listed, err := remote.ListContext(ctx, &git.ListOptions{Auth: c.auth, CABundle: c.caBundle})
	if errors.Is(err, transport.ErrEmptyRemoteRepository) {
		return advertisement{}, fmt.Errorf("%s has no commits yet", c.String())
	}
	if err != nil {
		return advertisement{}, c.explain("reading", err)
	}
	return c.mirroredRefs(listed), nil
}

// mirroredRefs picks the refs that a mirror keeps.
func (c connection) mirroredRefs(refs []*plumbing.Reference) advertisement {
	picked := advertisement{refs: map[plumbing.ReferenceName]plumbing.Hash{}}
	for _, ref := range refs {
		name := ref.Name()
		switch {
		case name == plumbing.HEAD:
			picked.head = ref.Target()
		case name.IsBranch(), name.IsTag(), name.String() == c.ExtraRef:
			picked.refs[name] = ref.Hash()
		}
	}
	return picked
}

// fetch brings a mirror up to date. It does not contact the remote if the mirror has the wanted refs already.
func (c connection) fetch(ctx context.Context, dir string, want advertisement) error {
	storage := openStorage(dir)
	defer storage.Close()
	refs, err := allRefs(storage)
	if err != nil {
		return err
	}
	have := c.mirroredRefs(refs)
	if !maps.Equal(have.refs, want.refs) {
		ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		options := &git.FetchOptions{Auth: c.auth, CABundle: c.caBundle, Force: true, Prune: true, Tags: git.NoTags}
		err := git.NewRemote(storage, c.remoteConfig()).FetchContext(ctx, options)
		if err != nil && !errors.Is(err, git.NoErrAlreadyUpToDate) {
			return c.explain("fetching", err)
		}
	}
	head := cmp.Or(want.head, plumbing.Main)
	if have.head == head {
		return nil
	}
	return storage.SetReference(plumbing.NewSymbolicReference(plumbing.HEAD, head))
}
