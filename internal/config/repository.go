package config

import (
	"net/url"
	"strings"

	"github.com/holdfast-release/holdfast/internal/repourl"
)

// ForgeKind names a forge. It is "" for a repository that is on no configured one.
type ForgeKind string

// OnGitHub is the GitHub that the configuration names; by default, github.com.
const OnGitHub ForgeKind = "github"

// Repository is a git repository, and where its credentials are.
type Repository struct {
	repourl.Location
	Auth  Auth
	Forge ForgeKind
	// WebURL is its page on the forge, or "". APIURL is "" for the forge's usual one.
	WebURL, APIURL string
	// Unlisted is set for a frozen repository on a server that the project no longer names.
	// The environment's token is not meant for it.
	Unlisted bool
}

// Auth says where a repository's credentials are. It never holds one.
type Auth struct {
	TokenEnv       string `yaml:"tokenEnv"`
	TokenFile      string `yaml:"tokenFile"`
	Username       string `yaml:"username"`
	CAFile         string `yaml:"caFile"`
	SSHKeyFile     string `yaml:"sshKeyFile"`
	KnownHostsFile string `yaml:"knownHostsFile"`
}

// Token returns where the password for HTTPS is.
func (a Auth) Token() Secret { return Secret{Env: a.TokenEnv, File: a.TokenFile} }

// repository checks a "repo" and its "auth".
func (c *checker) repository(at, text string, auth *Auth) Repository {
	location, err := repourl.Parse(text, c.dir)
	if err != nil {
		c.check(join(at, "repo"), err)
		return Repository{}
	}
	c.secret(join(at, "auth"), "token", auth.TokenEnv, &auth.TokenFile)
	c.path(&auth.CAFile)
	c.path(&auth.SSHKeyFile)
	c.path(&auth.KnownHostsFile)
	repository := c.forge.locate(location)
	repository.Auth = *auth
	return repository
}

func (g *GitHub) locate(location repourl.Location) Repository {
	repository := Repository{Location: location}
	web, err := url.Parse(g.URL)
	isOwnerAndName := strings.Count(location.Path(), "/") == 1
	if err == nil && isOwnerAndName && strings.EqualFold(location.Host(), web.Hostname()) {
		repository.Forge = OnGitHub
		repository.WebURL = web.JoinPath(location.Path()).String()
		repository.APIURL = g.APIURL
	}
	return repository
}
