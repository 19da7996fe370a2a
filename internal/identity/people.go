package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/fault"
)

// People signs people in to the dashboard through an OIDC provider.
type People struct {
	Issuer           string                   `yaml:"issuer"`
	ClientID         string                   `yaml:"clientId"`
	ClientSecretEnv  string                   `yaml:"clientSecretEnv"`
	ClientSecretFile string                   `yaml:"clientSecretFile"`
	Scopes           []string                 `yaml:"scopes"`
	GroupsClaim      string                   `yaml:"groupsClaim"`
	Roles            map[access.Role][]string `yaml:"roles"`

	ClientSecret func() (string, error) `yaml:"-"`
	issuer       issuer
}

// Attempt is what a browser keeps between leaving for the provider and coming back.
type Attempt struct{ State, Nonce, Verifier string }

// AttemptLife is how long someone has to sign in at the provider.
const AttemptLife = 10 * time.Minute

func (p *People) client(ctx context.Context, callback string) (*oauth2.Config, *oidc.Provider, error) {
	provider, err := p.issuer.discover(ctx, p.Issuer)
	if err != nil {
		return nil, nil, err
	}
	secret, err := p.ClientSecret()
	scopes := append([]string{oidc.ScopeOpenID}, p.Scopes...)
	return &oauth2.Config{ClientID: p.ClientID, ClientSecret: secret, Endpoint: provider.Endpoint(), RedirectURL: callback, Scopes: scopes}, provider, err
}

// Begin returns the provider's address to which the browser goes.
func (p *People) Begin(ctx context.Context, callback string) (string, Attempt, error) {
	client, _, err := p.client(ctx, callback)
	if err != nil {
		return "", Attempt{}, err
	}
	attempt := Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	return client.AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)), attempt, nil
}

// Finish returns the person who came back with a code, in the highest role that their groups have.
func (p *People) Finish(ctx context.Context, callback string, attempt Attempt, state, code string) (access.Actor, error) {
	if attempt.State == "" || attempt.State != state {
		return access.Actor{}, fault.Forbidden.Errorf("this sign-in did not start in this browser, or took too long: try again")
	}
	client, provider, err := p.client(ctx, callback)
	if err != nil {
		return access.Actor{}, err
	}
	token, err := client.Exchange(oidc.ClientContext(ctx, httpClient), code, oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return access.Actor{}, fault.Redacted(fault.Forbidden.Errorf("the provider refused the sign-in: %w", err), client.ClientSecret, code)
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := provider.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err == nil && id.Nonce != attempt.Nonce {
		err = fmt.Errorf("it belongs to another sign-in")
	}
	if err != nil {
		return access.Actor{}, fault.Forbidden.Errorf("%w: %w", ErrRejected, err)
	}
	return p.actor(id)
}

func (p *People) actor(id *oidc.IDToken) (access.Actor, error) {
	var claims map[string]json.RawMessage
	if err := id.Claims(&claims); err != nil {
		return access.Actor{}, err
	}
	// Providers differ on each of these, and a claim of another shape is as good as none.
	var email, group string
	var groups []string
	_ = json.Unmarshal(claims[p.GroupsClaim], &groups)
	_ = json.Unmarshal(claims[p.GroupsClaim], &group)
	if verified := string(claims["email_verified"]); verified == "true" || verified == `"true"` {
		_ = json.Unmarshal(claims["email"], &email)
	}
	name := "oidc:" + cmp.Or(email, id.Subject)
	for _, role := range slices.Backward(access.Roles) {
		if slices.ContainsFunc(p.Roles[role], func(g string) bool { return g == "*" || g != "" && g == group || slices.Contains(groups, g) }) {
			return access.Actor{Name: name, Role: role}, nil
		}
	}
	return access.Actor{}, fault.Forbidden.Errorf("%s is in no group that has a role: ask an admin to list one under signIn.roles", name)
}
