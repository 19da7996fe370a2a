package config

import (
	"cmp"
	"strings"

	"github.com/holdfast-release/holdfast/internal/access"
)

func (c *checker) signIn(config *Config) {
	if config.URL = strings.TrimSuffix(config.URL, "/"); config.URL != "" && c.url("url", config.URL).Path != "" {
		c.problemf("url", "Holdfast is served at the root of its host: remove the path")
	}
	people := config.SignIn
	if people == nil {
		return
	}
	c.url("signIn.issuer", people.Issuer)
	c.secret("signIn", "clientSecret", people.ClientSecretEnv, &people.ClientSecretFile)
	people.ClientSecret = func() (string, error) { return secret(people.ClientSecretEnv, people.ClientSecretFile) }
	if people.GroupsClaim = cmp.Or(people.GroupsClaim, "groups"); people.Scopes == nil {
		people.Scopes = []string{"email", "groups"}
	}
	if people.ClientID == "" || len(people.Roles) == 0 {
		c.problemf("signIn", "signIn needs a clientId, and roles such as {manager: [release-managers]}")
	}
	for role := range people.Roles {
		_, err := access.ParseRole(string(role))
		c.check(join("signIn.roles", role), err)
	}
}
