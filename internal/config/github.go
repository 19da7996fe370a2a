package config

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/forge"
	"github.com/holdfast-release/holdfast/internal/forge/github"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/identity"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/repourl"
)

// GitHub says which GitHub the repositories are on, and who Holdfast is there.
type GitHub struct {
	URL       string `yaml:"url"`
	APIURL    string `yaml:"apiUrl"`
	TokenEnv  string `yaml:"tokenEnv"`
	TokenFile string `yaml:"tokenFile"`
	App       *App   `yaml:"app"`
}

// App is a GitHub App.
type App struct {
	ID             int64  `yaml:"id"`
	PrivateKeyEnv  string `yaml:"privateKeyEnv"`
	PrivateKeyFile string `yaml:"privateKeyFile"`
}

// Repository is a git repository and the ways to reach it.
type Repository struct {
	Source gitrepo.Source
	// GitHub is nil unless the repository is on the configured GitHub, and there are credentials for it.
	GitHub forge.Repo
	// WebURL is "" unless the repository is on the configured GitHub.
	WebURL string
}

const publicGitHub = "https://github.com"

func (c *checker) gitHub(settings *GitHub) {
	g := cmp.Or(settings, &GitHub{})
	s := github.Settings{URL: c.url("github.url", cmp.Or(g.URL, publicGitHub))}
	if g.APIURL != "" {
		s.APIURL = c.url("github.apiUrl", g.APIURL)
	}
	c.secret("github", "token", g.TokenEnv, &g.TokenFile)
	s.Secret = func() (string, error) {
		token, err := secret(g.TokenEnv, g.TokenFile)
		if token = cmp.Or(token, defaultGitHubToken()); token == "" && err == nil {
			err = fault.Invalid.Errorf("there is no token for GitHub: set HOLDFAST_GITHUB_TOKEN, or github.tokenFile or github.app in the configuration")
		}
		return token, err
	}
	if app := g.App; app != nil {
		c.secret("github.app", "privateKey", app.PrivateKeyEnv, &app.PrivateKeyFile)
		if app.ID <= 0 || app.PrivateKeyEnv+app.PrivateKeyFile == "" || g.TokenEnv+g.TokenFile != "" {
			c.problemf("github.app", "an App needs its id and a privateKeyFile or privateKeyEnv, and no token beside them")
		}
		s.AppID, s.Secret = app.ID, func() (string, error) { return secret(app.PrivateKeyEnv, app.PrivateKeyFile) }
	}
	c.github, c.signedIn = github.New(s), settings != nil || defaultGitHubToken() != ""
}

func defaultGitHubToken() string {
	return strings.TrimSpace(cmp.Or(os.Getenv("HOLDFAST_GITHUB_TOKEN"), os.Getenv("GITHUB_TOKEN")))
}

// url checks an address to which secrets are sent.
func (c *checker) url(at, text string) *url.URL {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.User != nil {
		c.problemf(at, "this is not a URL without credentials, such as https://example.com")
		return &url.URL{}
	}
	if host := address.Hostname(); address.Scheme != "https" && (address.Scheme != "http" || host != "localhost" && !net.ParseIP(host).IsLoopback()) {
		c.problemf(at, "this URL must start with https://; plain http is only for loopback")
	}
	return address
}

// repository checks a "repo" and its "auth".
func (c *checker) repository(at, text string, auth *Auth) (r Repository) {
	location, err := repourl.Parse(text, c.dir)
	if c.check(join(at, "repo"), err); err != nil {
		return r
	}
	c.secret(join(at, "auth"), "token", auth.TokenEnv, &auth.TokenFile)
	for _, file := range []*string{&auth.CAFile, &auth.SSHKeyFile, &auth.KnownHostsFile} {
		c.path(file)
	}
	r.Source = auth.Source(location)
	if strings.Count(location.Path(), "/") == 1 && strings.EqualFold(location.Host(), c.github.URL.Hostname()) {
		hosted := c.github.Repo(location.Path())
		if r.WebURL = c.github.URL.JoinPath(location.Path()).String(); c.signedIn {
			r.GitHub = hosted
		}
		if c.signedIn && auth.TokenEnv+auth.TokenFile == "" {
			r.Source.Token = hosted.Token
		}
	}
	return r
}

var repositoryID = regexp.MustCompile(`^\d+$`)

func (c *checker) actions(a *identity.Actions) {
	if a == nil {
		return
	}
	a.Issuer = cmp.Or(a.Issuer, "https://token.actions.githubusercontent.com")
	c.url("actions.issuer", a.Issuer)
	if a.Audience == "" {
		c.problemf("actions.audience", "actions needs an audience of your own, such as Holdfast's URL, so that tokens meant for other services are refused")
	}
	for i := range a.Grants {
		at, grant := join("actions.grants", i), &a.Grants[i]
		if !repositoryID.MatchString(grant.RepositoryID) || len(grant.Refs) == 0 {
			c.problemf(at, "a grant needs the repository's numeric repositoryId, and refs such as [refs/heads/main]")
		}
		for j, ref := range grant.Refs {
			c.check(join(join(at, "refs"), j), inputs.CheckGlob(ref))
		}
		c.oneOf(join(at, "role"), (*string)(&grant.Role), string(access.Viewer), string(access.CI))
	}
}
