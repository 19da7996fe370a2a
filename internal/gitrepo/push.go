package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/client"
	"github.com/go-git/go-git/v5/plumbing/transport/server"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/holdfast-release/holdfast/internal/fault"
)

const pushTimeout = 2 * time.Minute

// CreateTag makes a lightweight tag, and reports whether it had to. A tag that
// already leads to another commit is fault.Refused; it is never moved.
func (r *Repo) CreateTag(ctx context.Context, name, commit string) (made bool, err error) {
	existing, found, err := r.Tag(name)
	if err != nil {
		return false, err
	}
	if !found {
		command := &packp.Command{Name: plumbing.NewTagReferenceName(name), New: plumbing.NewHash(commit)}
		if existing.ID, err = r.push(ctx, command, memory.NewStorage()); existing.ID == "" {
			return err == nil, err
		}
	}
	if existing.ID != commit {
		return false, fault.Refused.Errorf("the git tag %s of %s is at %s, not at %s", name, r.source, existing.ID, commit)
	}
	return false, nil
}

// push changes one ref if it still has its old value, and otherwise returns the commit that it has
// instead. go-git's own Push would fast-forward a tag that another writer made meanwhile.
func (r *Repo) push(ctx context.Context, command *packp.Command, objects *memory.Storage) (instead string, err error) {
	ctx, cancel := context.WithTimeout(ctx, pushTimeout)
	defer cancel()
	c, err := r.source.connect(ctx)
	if err != nil {
		return "", err
	}
	err = c.receiving(ctx, r.carrier, func(session transport.ReceivePackSession, advertised *packp.AdvRefs) error {
		return send(ctx, session, advertised, command, objects)
	})
	if moved, ok := errors.AsType[*movedRef](err); ok {
		if commit, err := r.peel(moved.to); err == nil {
			return commit.ID, nil
		}
		return moved.to.String(), nil
	}
	if err != nil {
		return "", c.explain("pushing "+command.Name.Short()+" to", err)
	}
	return "", nil
}

type movedRef struct{ to plumbing.Hash }

func (m *movedRef) Error() string { return "the ref has moved to " + m.to.String() }

// receiving opens a push, up to the remote's list of its refs.
func (c connection) receiving(ctx context.Context, carrierTo func(*transport.Endpoint) (transport.Transport, error), use func(transport.ReceivePackSession, *packp.AdvRefs) error) error {
	endpoint := c.Endpoint()
	endpoint.CaBundle = c.caBundle
	carrier, err := carrierTo(&endpoint)
	if err != nil {
		return err
	}
	session, err := carrier.NewReceivePackSession(&endpoint, c.auth)
	if err != nil {
		return err
	}
	defer session.Close()
	advertised, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return err
	}
	return use(session, advertised)
}

func send(ctx context.Context, session transport.ReceivePackSession, advertised *packp.AdvRefs, command *packp.Command, objects *memory.Storage) error {
	if current := advertised.References[command.Name.String()]; current != command.Old {
		return &movedRef{to: current}
	}
	var ids []plumbing.Hash
	for id := range objects.Objects {
		ids = append(ids, id)
	}
	var pack bytes.Buffer
	if _, err := packfile.NewEncoder(&pack, objects, false).Encode(ids, 0); err != nil {
		return err
	}
	request := packp.NewReferenceUpdateRequestFromCapabilities(advertised.Capabilities)
	request.Commands, request.Packfile = []*packp.Command{command}, io.NopCloser(&pack)
	report, err := session.ReceivePack(ctx, request)
	if err == nil && report == nil {
		return errors.New("the remote did not say whether it took the push")
	}
	return err
}

// carrier prefers git itself for a local repository, as that takes git's locks and runs its hooks.
func (r *Repo) carrier(endpoint *transport.Endpoint) (transport.Transport, error) {
	if _, err := exec.LookPath("git"); err != nil && r.source.IsLocal() {
		return server.NewClient(server.MapLoader{endpoint.String(): r.storage}), nil
	}
	return client.NewClient(endpoint)
}
