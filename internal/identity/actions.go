// Package identity checks what other services say about a caller.
package identity

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/fault"
)

// issuer is an OIDC provider. It is looked up at first use, so that its outage does not stop Holdfast's start.
type issuer struct {
	mutex    sync.Mutex
	provider *oidc.Provider
}

var httpClient = &http.Client{Timeout: 15 * time.Second}

func (i *issuer) discover(ctx context.Context, url string) (*oidc.Provider, error) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if i.provider == nil {
		provider, err := oidc.NewProvider(oidc.ClientContext(ctx, httpClient), url)
		if err != nil {
			return nil, fault.Unavailable.Errorf("the OIDC issuer %s does not answer: %w", url, err)
		}
		i.provider = provider
	}
	return i.provider, nil
}

// Actions lets GitHub Actions jobs sign in with their OIDC token, so that no secret is stored.
type Actions struct {
	Issuer   string  `yaml:"issuer"`
	Audience string  `yaml:"audience"`
	Grants   []Grant `yaml:"grants"`

	issuer issuer
}

// Grant gives a role to the jobs of one repository. It goes by the id, as a name can pass to someone else.
type Grant struct {
	RepositoryID string      `yaml:"repositoryId"`
	Refs         []string    `yaml:"refs"`
	Role         access.Role `yaml:"role"`
}

// ErrRejected is a token that proves nothing.
var ErrRejected = errors.New("the OIDC token is not valid")

// Authenticate returns the actor for a job's token, with the role of the first grant that fits.
func (a *Actions) Authenticate(ctx context.Context, token string) (access.Actor, error) {
	provider, err := a.issuer.discover(ctx, a.Issuer)
	if err != nil {
		return access.Actor{}, err
	}
	// "sub" has several forms, so it is not used.
	var job struct {
		Repository   string `json:"repository"`
		RepositoryID string `json:"repository_id"`
		Ref          string `json:"ref"`
	}
	verified, err := provider.Verifier(&oidc.Config{ClientID: a.Audience}).Verify(ctx, token)
	if err == nil {
		err = verified.Claims(&job)
	}
	if err != nil {
		return access.Actor{}, fmt.Errorf("%w: %w", ErrRejected, err)
	}
	for _, grant := range a.Grants {
		if grant.RepositoryID == job.RepositoryID && slices.ContainsFunc(grant.Refs, func(ref string) bool { return doublestar.MatchUnvalidated(ref, job.Ref) }) {
			return access.Actor{Name: "actions:" + job.Repository + "@" + job.Ref, Role: grant.Role}, nil
		}
	}
	return access.Actor{}, fault.Forbidden.Errorf("no grant under \"actions\" covers the repository id %s at %s", job.RepositoryID, job.Ref)
}
