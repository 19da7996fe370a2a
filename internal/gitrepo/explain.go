package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// explain names the remote and the cause, says whether to try again, and hides the token.
func (c connection) explain(doing string, err error) error {
	// go-git's wrapper has no Unwrap method.
	if unexpected, ok := errors.AsType[*plumbing.UnexpectedError](err); ok {
		err = unexpected.Err
	}
	kind := fault.Failed
	answer, answered := errors.AsType[*githttp.Err](err)
	switch {
	case errors.Is(err, transport.ErrAuthenticationRequired), errors.Is(err, transport.ErrAuthorizationFailed):
		err = errors.New("the remote refused the credentials: " +
			"check HOLDFAST_GIT_TOKEN or the component's auth, and that it may write if this is a push")
	case errors.Is(err, transport.ErrRepositoryNotFound):
		err = errors.New("there is no such repository, or the credentials may not see it")
	case answered:
		err = fmt.Errorf("the remote answered %s", answer.Response.Status)
		if answer.StatusCode() == http.StatusTooManyRequests || answer.StatusCode() >= 500 {
			kind = fault.Unavailable
		}
	case isUnreachable(err):
		kind = fault.Unavailable
	}
	return fault.Redacted(kind.Errorf("%s %s: %w", doing, c.String(), err), c.secret)
}

// isUnreachable reports a failure of the network. A bad certificate is not one, as a retry would not help.
func isUnreachable(err error) bool {
	if _, ok := errors.AsType[*net.OpError](err); ok || errors.Is(err, context.DeadlineExceeded) {
		return true
	}
	request, ok := errors.AsType[*url.Error](err)
	return ok && !strings.Contains(request.Error(), "certificate")
}
