package identity

import (
	"context"
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
)

// Actions signs GitHub Actions jobs in by their OIDC token.
type Actions struct {
	settings *config.Actions
	issuer   issuer
}

// NewActions returns nil for nil.
func NewActions(settings *config.Actions) *Actions {
	if settings == nil {
		return nil
	}
	return &Actions{settings: settings, issuer: issuer{url: settings.Issuer}}
}

// Check reports an issuer that does not answer for itself.
func (a *Actions) Check(ctx context.Context) error {
	_, err := a.issuer.discover(ctx)
	return err
}

// jobClaims leaves out "sub", which has several forms.
type jobClaims struct {
	Repository   string `json:"repository"`
	RepositoryID string `json:"repository_id"`
	Ref          string `json:"ref"`
}

// Authenticate returns the actor for a job's token, with the role of the first grant that fits.
func (a *Actions) Authenticate(ctx context.Context, token string) (access.Actor, error) {
	provider, err := a.issuer.discover(ctx)
	if err != nil {
		return access.Actor{}, err
	}
	var job jobClaims
	verified, err := provider.Verifier(&oidc.Config{ClientID: a.settings.Audience}).Verify(ctx, token)
	if err == nil {
		err = verified.Claims(&job)
	}
	if err != nil {
		return access.Actor{}, fmt.Errorf("%w: %w", ErrRejected, err)
	}
	matchesRef := func(glob string) bool { return doublestar.MatchUnvalidated(glob, job.Ref) }
	for _, grant := range a.settings.Grants {
		if grant.RepositoryID == job.RepositoryID && slices.ContainsFunc(grant.Refs, matchesRef) {
			return access.Actor{Name: "actions:" + job.Repository + "@" + job.Ref, Role: grant.Role}, nil
		}
	}
	return access.Actor{}, fault.Forbidden.Errorf(
		"no grant under \"actions\" covers the repository id %s at %s", job.RepositoryID, job.Ref)
}
