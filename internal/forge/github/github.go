// Package github is the forge on github.com or GitHub Enterprise, reached as an App or with a token.
package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v60/github"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/forge"
)

// Settings say which GitHub, and who Holdfast is there: an App if AppID is set.
type Settings struct {
	// URL is the web address, such as https://github.com.
	URL    *url.URL
	APIURL *url.URL
	AppID  int64
	// Secret returns the App's private key, or the token.
	Secret func() (string, error)
}

// Client is one GitHub. It is safe across goroutines.
type Client struct {
	Settings
	transport *politeTransport

	mutex sync.Mutex
	// installations holds the App's installation for each owner.
	installations map[string]*ghinstallation.Transport
}

// New returns a Client. It reads no secret until it is used.
func New(settings Settings) *Client {
	if settings.APIURL == nil {
		settings.APIURL = settings.URL.JoinPath("api/v3")
		if host := settings.URL.Host; host == "github.com" || strings.HasSuffix(host, ".ghe.com") {
			settings.APIURL = &url.URL{Scheme: "https", Host: "api." + host}
		}
	}
	settings.APIURL.Path = strings.TrimSuffix(settings.APIURL.Path, "/") + "/"
	return &Client{Settings: settings, transport: newPoliteTransport(), installations: map[string]*ghinstallation.Transport{}}
}

// Repo is one repository on a GitHub.
type Repo struct {
	client      *Client
	owner, name string
}

// Repo returns the repository at a path such as "kserve/rest-proxy".
func (c *Client) Repo(path string) forge.Repo {
	owner, name, _ := strings.Cut(path, "/")
	return &Repo{client: c, owner: owner, name: name}
}

// Supports is true for every feature.
func (r *Repo) Supports(forge.Feature) bool { return true }

func (r *Repo) String() string { return r.owner + "/" + r.name }

const requestTimeout = 3 * time.Minute

func (c *Client) api(transport http.RoundTripper) *github.Client {
	api := github.NewClient(&http.Client{Transport: transport, Timeout: requestTimeout})
	api.BaseURL, api.UserAgent = c.APIURL, "holdfast"
	return api
}

// Token returns a token for the repository, which also serves git over HTTPS. An App's is renewed as it expires.
func (r *Repo) Token(ctx context.Context) (string, error) {
	if r.client.AppID == 0 {
		return r.client.Secret()
	}
	installation, err := r.installation(ctx)
	if err != nil {
		return "", err
	}
	token, err := installation.Token(ctx)
	if refusal, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && refusal.Response != nil {
		defer refusal.Response.Body.Close()
		r.forgetInstallation() // The App may have been installed anew.
		err = &github.ErrorResponse{Response: refusal.Response, Message: refusal.Response.Status}
	}
	return token, r.explain("getting the App's token for", "", err)
}

func (r *Repo) installation(ctx context.Context) (*ghinstallation.Transport, error) {
	c := r.client
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if installation, ok := c.installations[r.owner]; ok {
		return installation, nil
	}
	key, err := c.Secret()
	if err != nil {
		return nil, err
	}
	app, err := ghinstallation.NewAppsTransport(c.transport, c.AppID, []byte(key))
	if err != nil {
		return nil, fault.Invalid.Errorf("the GitHub App's private key is not an RSA key in PEM form")
	}
	app.BaseURL = strings.TrimSuffix(c.APIURL.String(), "/")
	found, _, err := c.api(app).Apps.FindRepositoryInstallation(ctx, r.owner, r.name)
	if status(err) == http.StatusNotFound {
		return nil, fmt.Errorf("the GitHub App %d is not installed on %s: install it there", c.AppID, r)
	}
	if err != nil {
		return nil, r.explain("finding the App's installation on", "", err)
	}
	c.installations[r.owner] = ghinstallation.NewFromAppsTransport(app, found.GetID())
	return c.installations[r.owner], nil
}

func (r *Repo) forgetInstallation() {
	r.client.mutex.Lock()
	defer r.client.mutex.Unlock()
	delete(r.client.installations, r.owner)
}

// call runs requests as Holdfast, and explains their failure. The permission is the one that they need.
func (r *Repo) call(ctx context.Context, doing, permission string, requests func(*github.Client) error) error {
	token, err := r.Token(ctx)
	if err != nil {
		return err
	}
	err = requests(r.client.api(r.client.transport).WithAuthToken(token))
	if status(err) == http.StatusUnauthorized {
		r.forgetInstallation()
	}
	return fault.Redacted(r.explain(doing, permission, err), token)
}

func status(err error) int {
	if answer, ok := errors.AsType[*github.ErrorResponse](err); ok && answer.Response != nil {
		return answer.Response.StatusCode
	}
	return 0
}

func (r *Repo) explain(doing, permission string, err error) error {
	if err == nil {
		return nil
	}
	kind := fault.KindOf(err)
	limit, isLimit := errors.AsType[*limitError](err)
	_, isSpent := errors.AsType[*github.RateLimitError](err)
	_, isRequest := errors.AsType[*url.Error](err)
	switch answer, code := new(github.ErrorResponse), status(err); {
	case isLimit:
		kind, err = fault.Unavailable, limit
	case isSpent, isRequest, errors.Is(err, context.DeadlineExceeded):
		kind = fault.Unavailable
	case code >= http.StatusInternalServerError:
		kind, err = fault.Unavailable, fmt.Errorf("GitHub answered %d %s", code, http.StatusText(code))
	case code == http.StatusUnauthorized:
		err = errors.New("GitHub refused the credentials: check the token, or the App's id and key")
	case (code == http.StatusForbidden || code == http.StatusNotFound) && permission != "" && errors.As(err, &answer):
		// The header is the only place where GitHub says, for one, that tagging an older commit needs "workflows".
		if accepted := answer.Response.Header.Get("X-Accepted-GitHub-Permissions"); accepted != "" {
			permission = strings.NewReplacer(";", " or", ",", " and ").Replace(accepted)
		}
		err = fmt.Errorf("GitHub answered %d (%s): the token or App needs access to it, with the permission %s", code, answer.Message, permission)
	}
	return kind.Errorf("%s %s: %w", doing, r, err)
}

// pageSize is the most that GitHub gives.
const pageSize = 100

// all gathers every page of a list.
func all[T any](page func(github.ListOptions) ([]T, *github.Response, error)) (items []T, err error) {
	for options := (github.ListOptions{Page: 1, PerPage: pageSize}); options.Page != 0; {
		some, response, err := page(options)
		if err != nil {
			return nil, err
		}
		items, options.Page = append(items, some...), response.NextPage
	}
	return items, nil
}
