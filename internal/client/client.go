// Package client calls Holdfast's REST API, and turns its problems back into errors of the same kind.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// Client is one server and a token for it.
type Client struct {
	base, token string
	http        *http.Client
}

// New returns a Client. A nil transport is the network.
func New(server, token string, transport http.RoundTripper) (*Client, error) {
	if address, err := url.Parse(server); err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" || address.User != nil {
		return nil, fault.Invalid.Errorf("--server takes a URL without credentials, such as https://holdfast.example.com")
	}
	// A redirect would turn a POST into a GET, which would then seem to have worked.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: strings.TrimSuffix(server, "/") + "/api/v1", token: token, http: &http.Client{Transport: transport, CheckRedirect: stay}}, nil
}

// Path joins the elements of a route, escaping each.
func Path(elements ...string) string {
	var path string
	for _, element := range elements {
		path += "/" + url.PathEscape(element)
	}
	return path
}

// Raw returns the body of an answer. A nil request has no body.
func (c *Client) Raw(ctx context.Context, method, path string, request any) ([]byte, error) {
	var body bytes.Buffer
	if request != nil {
		if err := json.NewEncoder(&body).Encode(request); err != nil {
			return nil, err
		}
	}
	call, err := http.NewRequestWithContext(ctx, method, c.base+path, &body)
	if err != nil {
		return nil, err
	}
	call.Header.Set("Authorization", "Bearer "+c.token)
	call.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(call)
	if err != nil {
		return nil, fault.Redacted(fault.Unavailable.Errorf("the server cannot be reached: %w", err), c.token)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, fault.Unavailable.Errorf("the server's answer broke off: %w", err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, problem(response, answer)
	}
	return answer, nil
}

func problem(response *http.Response, body []byte) error {
	var p struct {
		Detail string
		Errors []struct{ Message, Location string }
	}
	_ = json.Unmarshal(body, &p) // A proxy's error page has no detail, and its status stands in.
	for _, cause := range p.Errors {
		p.Detail += fmt.Sprintf("; %s: %s", cause.Location, cause.Message)
	}
	return fault.OfStatus(response.StatusCode).Errorf("%s", cmp.Or(p.Detail, "the server answered "+response.Status))
}

// Call returns the decoded body of an answer.
func Call[T any](ctx context.Context, c *Client, method, path string, request any) (answer T, err error) {
	body, err := c.Raw(ctx, method, path, request)
	if err == nil && json.Unmarshal(body, &answer) != nil {
		err = fmt.Errorf("%s is not Holdfast's API: its answer is not the JSON expected", c.base)
	}
	return answer, err
}

// List returns up to limit items of a paged list; with 0, all.
func List[T any](ctx context.Context, c *Client, path string, limit int) ([]T, error) {
	type page struct {
		Items []T
		Next  string
	}
	items := []T{}
	for cursor := "0"; cursor != ""; {
		p, err := Call[page](ctx, c, http.MethodGet, path+"?cursor="+url.QueryEscape(cursor), nil)
		if err != nil {
			return nil, err
		}
		if items, cursor = append(items, p.Items...), p.Next; limit > 0 && len(items) >= limit {
			return items[:limit], nil
		}
	}
	return items, nil
}
