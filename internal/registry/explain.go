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

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// status returns the HTTP status in an error, or 0 if the registry gave no answer.
func status(err error) int {
	if answer, ok := errors.AsType[*transport.Error](err); ok {
		return answer.StatusCode
	}
	return 0
}

// needsGet reports a HEAD that the registry does not allow, or answers without the digest, as ECR may.
// The library has no error type for the second.
func needsGet(err error) bool {
	if err == nil {
		return false
	}
	return status(err) == http.StatusMethodNotAllowed || strings.Contains(err.Error(), "response did not include")
}

// isAbsent leaves out a 404 from the version check or the token service, which says nothing about the image.
func isAbsent(err error) bool {
	answer, ok := errors.AsType[*transport.Error](err)
	if !ok || answer.StatusCode != http.StatusNotFound || answer.Request == nil {
		return false
	}
	return strings.Contains(answer.Request.URL.Path, "/manifests/")
}

// explain gives the cause in few words, and says whether to try again.
func explain(doing string, err error) error {
	kind := fault.KindOf(err)
	code := status(err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	_, isRequest := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		// The caller gave up, which says nothing about the registry.
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		const advice = `check the name, and log in with "docker login" or set DOCKER_CONFIG`
		err = fmt.Errorf("the registry answered %d %s: %s", code, http.StatusText(code), advice)
	case code == http.StatusTooManyRequests, code == http.StatusRequestTimeout, code >= 500:
		kind = fault.Unavailable
		err = fmt.Errorf("the registry answered %d %s", code, http.StatusText(code))
	case code != 0:
		// The registry's own message says the most.
	case isNetwork:
		kind = fault.Unavailable
		err = fmt.Errorf("the registry cannot be reached: %w", network)
	case isRequest, errors.Is(err, context.DeadlineExceeded), errors.Is(err, io.ErrUnexpectedEOF):
		kind = fault.Unavailable
	}
	return fault.Redacted(kind.Errorf("%s: %w", doing, err))
}
