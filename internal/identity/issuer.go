// Package identity checks what an OIDC provider says about a caller: a CI job, or a person.
package identity

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// issuer is an OIDC provider. It is looked up at first use, so that its outage does not stop Holdfast's start.
type issuer struct {
	url string

	mutex    sync.Mutex
	provider *oidc.Provider
}

// ErrRejected is a token that proves nothing.
var ErrRejected = errors.New("the OIDC token is not valid")

var httpClient = &http.Client{Timeout: 15 * time.Second}

func (i *issuer) discover(ctx context.Context) (*oidc.Provider, error) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if i.provider == nil {
		provider, err := oidc.NewProvider(oidc.ClientContext(ctx, httpClient), i.url)
		if err != nil {
			return nil, fault.Unavailable.Errorf("the OIDC issuer %s does not answer: %w", i.url, err)
		}
		i.provider = provider
	}
	return i.provider, nil
}
