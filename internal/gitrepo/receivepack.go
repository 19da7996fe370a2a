package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"
)

// pushSession is a conversation with git-receive-pack, in which the remote has listed its refs.
type pushSession struct {
	remote     transport.ReceivePackSession
	advertised *packp.AdvRefs
}

func (c connection) openPush(
	ctx context.Context, newTransport func(*transport.Endpoint) (transport.Transport, error),
) (*pushSession, error) {
	endpoint := c.Endpoint()
	endpoint.CaBundle = c.caBundle
	gitTransport, err := newTransport(&endpoint)
	if err != nil {
		return nil, err
	}
	session := new(pushSession)
	if session.remote, err = gitTransport.NewReceivePackSession(&endpoint, c.auth); err != nil {
		return nil, err
	}
	if session.advertised, err = session.remote.AdvertisedReferencesContext(ctx); err != nil {
		session.close()
		return nil, err
	}
	return session, nil
}

// send asks the remote to update one ref, and gives it the objects that this needs.
func (s *pushSession) send(ctx context.Context, command *packp.Command, objects *memory.Storage) error {
	var packed bytes.Buffer
	ids := slices.Collect(maps.Keys(objects.Objects))
	if _, err := packfile.NewEncoder(&packed, objects, false).Encode(ids, 0); err != nil {
		return err
	}
	request := packp.NewReferenceUpdateRequestFromCapabilities(s.advertised.Capabilities)
	request.Commands = []*packp.Command{command}
	request.Packfile = io.NopCloser(&packed)
	report, err := s.remote.ReceivePack(ctx, request)
	if err == nil && report == nil {
		return errors.New("the remote did not say whether it took the push")
	}
	return err
}

func (s *pushSession) close() {
	_ = s.remote.Close() // The result of the push is known by now.
}
