// Package registry reads, compares and promotes container images, with Docker's
// usual credentials. Only a 404 means that something is absent: any other
// failure is an error, so that an outage never looks like an answer.
package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/imageref"
)

const (
	lookupTimeout = 15 * time.Second
	// answerTimeout ends a request to a registry that accepts it and then hangs.
	answerTimeout = time.Minute
)

// Client talks to any registry. It is safe across goroutines.
type Client struct{ transport http.RoundTripper }

// New returns a Client.
func New() *Client {
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.ResponseHeaderTimeout = answerTimeout
	base.DialContext = (&net.Dialer{Timeout: 10 * time.Second}).DialContext
	return &Client{transport: base}
}

func (c *Client) options(ctx context.Context) []remote.Option {
	return []remote.Option{
		remote.WithContext(ctx), remote.WithTransport(c.transport), remote.WithAuthFromKeychain(authn.DefaultKeychain), remote.WithUserAgent("holdfast"),
		remote.WithRetryBackoff(remote.Backoff{Duration: 200 * time.Millisecond, Factor: 3, Jitter: 0.1, Steps: 3}),
	}
}

// parse refuses a bare name: a digest that is not known must never be looked up as "latest".
func parse(reference imageref.Ref) (name.Reference, error) {
	parsed, err := name.ParseReference(reference.String())
	if err != nil || reference.IsBare() {
		return nil, fault.Invalid.Errorf("%q is not an image reference", fault.Redact(reference.String()))
	}
	return parsed, nil
}

// Digest returns the digest of a reference, or "" if there is no such image.
// It uses HEAD, which Docker Hub does not count against the pull quota.
func (c *Client) Digest(ctx context.Context, reference imageref.Ref) (string, error) {
	parsed, err := parse(reference)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	head, err := remote.Head(parsed, c.options(ctx)...)
	if err != nil && (status(err) == http.StatusMethodNotAllowed || strings.Contains(err.Error(), "response did not include")) {
		// ECR may leave the digest out of its answer.
		var got *remote.Descriptor
		if got, err = remote.Get(parsed, c.options(ctx)...); err == nil {
			head = &got.Descriptor
		}
	}
	switch {
	case isAbsent(err):
		return "", nil
	case err != nil:
		return "", explain("looking up "+reference.String(), err)
	}
	return head.Digest.String(), nil
}

func status(err error) int {
	if answer, ok := errors.AsType[*transport.Error](err); ok {
		return answer.StatusCode
	}
	return 0
}

// isAbsent leaves out a 404 from the version check or the token service, which says nothing about the image.
func isAbsent(err error) bool {
	answer, ok := errors.AsType[*transport.Error](err)
	return ok && answer.StatusCode == http.StatusNotFound && answer.Request != nil && strings.Contains(answer.Request.URL.Path, "/manifests/")
}

// explain gives the cause in few words, and says whether to try again.
func explain(doing string, err error) error {
	kind := fault.KindOf(err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	_, isRequest := errors.AsType[*url.Error](err)
	switch code := status(err); {
	case errors.Is(err, context.Canceled):
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		err = fmt.Errorf("the registry answered %d %s: check the name, and log in with \"docker login\" or set DOCKER_CONFIG", code, http.StatusText(code))
	case code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= 500:
		kind, err = fault.Unavailable, fmt.Errorf("the registry answered %d %s", code, http.StatusText(code))
	case code != 0:
	case isNetwork:
		kind, err = fault.Unavailable, fmt.Errorf("the registry cannot be reached: %w", network)
	case isRequest, errors.Is(err, context.DeadlineExceeded), errors.Is(err, io.ErrUnexpectedEOF):
		kind = fault.Unavailable
	}
	return fault.Redacted(kind.Errorf("%s: %w", doing, err))
}
