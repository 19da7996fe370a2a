package app

import (
	"cmp"
	"net/url"
	"path/filepath"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/forge"
	"github.com/holdfast-release/holdfast/internal/forge/github"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/registry"
	"github.com/holdfast-release/holdfast/internal/remote"
	"github.com/holdfast-release/holdfast/internal/secret"
)

// Registry returns a client for every container registry.
func Registry() *registry.Client { return registry.New() }

// PlainRepos reaches repositories through git alone, for a command that has no configuration.
func PlainRepos(dataDir string, progress func(format string, args ...any)) *remote.Repos {
	return &remote.Repos{Mirrors: gitrepo.Mirrors{Dir: filepath.Join(dataDir, "mirrors"), Progress: progress}}
}

// newRepos adds each forge for which there are credentials.
func newRepos(c *config.Config, dataDir string, progress func(format string, args ...any)) *remote.Repos {
	repos := PlainRepos(dataDir, progress)
	repos.Forges = map[config.ForgeKind]forge.Host{}
	if c.GitHub != nil || secret.GitHubToken() != "" {
		repos.Forges[config.OnGitHub] = newGitHub(cmp.Or(c.GitHub, &config.GitHub{URL: config.PublicGitHub}))
	}
	return repos
}

func newGitHub(g *config.GitHub) forge.Host {
	// Parse has checked both URLs.
	var settings github.Settings
	settings.URL, _ = url.Parse(g.URL)
	if g.APIURL != "" {
		settings.APIURL, _ = url.Parse(g.APIURL)
	}
	if g.App != nil {
		settings.AppID = g.App.ID
		settings.Secret = func() (string, error) { return secret.Read(g.App.PrivateKey()) }
	} else {
		settings.Secret = func() (string, error) { return gitHubToken(g) }
	}
	return github.New(settings)
}

func gitHubToken(g *config.GitHub) (string, error) {
	token, err := secret.Read(g.Token())
	if err != nil {
		return "", err
	}
	token = cmp.Or(token, secret.GitHubToken())
	if token == "" {
		return "", fault.Invalid.Errorf("there is no token for GitHub: " +
			"set HOLDFAST_GITHUB_TOKEN, or github.tokenFile or github.app in the configuration")
	}
	return token, nil
}
