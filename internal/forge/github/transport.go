package github

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/holdfast-release/holdfast/internal/forge"
)

const (
	// longestWait is how long a request waits for a rate limit to end. A longer one fails it, and its job is retried.
	longestWait = 10 * time.Second
	// defaultLimit is GitHub's advice for a secondary limit that gives no time.
	defaultLimit = time.Minute
	// retryStep is how much longer a read waits after each server error.
	retryStep = 200 * time.Millisecond
	maxTries  = 3
	maxCached = 256
	maxAnswer = 32 << 20
)

type limitError struct{ until time.Time }

func (e *limitError) Error() string {
	return fmt.Sprintf("GitHub's rate limit holds until %s", e.until.UTC().Format("15:04:05 MST"))
}

func (e *limitError) Unwrap() error { return forge.ErrRateLimited }

// limitedTransport keeps GitHub's rules for clients: one request at a time, none during
// a rate limit, and conditional requests, as a 304 does not count against the limit.
type limitedTransport struct {
	base  http.RoundTripper
	mutex sync.Mutex
	// notBefore is the earliest time for the next request.
	notBefore time.Time
	// cache holds answers that have an ETag, by method and URL.
	cache map[string]answer
}

// answer is a response that has been read to its end.
type answer struct {
	status int
	header http.Header
	body   []byte
}

func (a answer) responseTo(request *http.Request) *http.Response {
	return &http.Response{
		StatusCode: a.status,
		Status:     fmt.Sprintf("%d %s", a.status, http.StatusText(a.status)),
		Header:     a.header.Clone(),
		Body:       io.NopCloser(bytes.NewReader(a.body)),
		Request:    request,
	}
}

func newLimitedTransport() *limitedTransport {
	base := http.DefaultTransport.(*http.Transport).Clone()
	// GitHub itself ends a request after ten seconds.
	base.ResponseHeaderTimeout = 15 * time.Second
	return &limitedTransport{base: base, cache: map[string]answer{}}
}

func (t *limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	body, err := readBody(request)
	if err != nil {
		return nil, err
	}
	for try := 1; ; try++ {
		wait := time.Until(t.notBefore)
		if wait > longestWait || try > maxTries {
			return nil, &limitError{until: t.notBefore}
		}
		if err := sleep(request.Context(), wait); err != nil {
			return nil, err
		}
		got, err := t.send(request, body)
		if err != nil {
			return nil, err
		}
		until, isLimit := got.rateLimit()
		isFailedRead := request.Method == http.MethodGet && got.status >= http.StatusInternalServerError
		switch {
		case isLimit:
			// A limited request was not carried out, so even a write can be sent again.
			t.notBefore = until
		case isFailedRead && try < maxTries:
			t.notBefore = time.Now().Add(time.Duration(try) * retryStep)
		default:
			return got.responseTo(request), nil
		}
	}
}

// readBody takes a request's body into memory, so that it can be sent more than once.
func readBody(request *http.Request) ([]byte, error) {
	if request.Body == nil {
		return nil, nil
	}
	defer request.Body.Close()
	return io.ReadAll(request.Body)
}

func (t *limitedTransport) send(request *http.Request, body []byte) (answer, error) {
	request = request.Clone(request.Context())
	request.Body = nil
	if len(body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	key := request.Method + " " + request.URL.String()
	cached, isCached := t.cache[key]
	if isCached {
		request.Header.Set("If-None-Match", cached.header.Get("ETag"))
	}
	response, err := t.base.RoundTrip(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	if isCached && response.StatusCode == http.StatusNotModified {
		return cached, nil
	}
	got := answer{status: response.StatusCode, header: response.Header}
	got.body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return answer{}, err
	}
	if request.Method == http.MethodGet && got.status == http.StatusOK && got.header.Get("ETag") != "" {
		if len(t.cache) >= maxCached {
			clear(t.cache)
		}
		t.cache[key] = got
	}
	return got, nil
}

// rateLimit reports whether the answer is a rate limit, and when that ends.
func (a answer) rateLimit() (until time.Time, isLimit bool) {
	if a.status != http.StatusForbidden && a.status != http.StatusTooManyRequests {
		return time.Time{}, false
	}
	if seconds, err := strconv.Atoi(a.header.Get("Retry-After")); err == nil {
		return time.Now().Add(time.Duration(seconds) * time.Second), true
	}
	reset, _ := strconv.ParseInt(a.header.Get("X-RateLimit-Reset"), 10, 64)
	if a.header.Get("X-RateLimit-Remaining") == "0" && reset > 0 {
		return time.Unix(reset+1, 0), true
	}
	// Without these headers, GitHub gives nothing but text to tell a secondary limit from any other 403.
	if a.status == http.StatusTooManyRequests || bytes.Contains(a.body, []byte("rate limit")) {
		return time.Now().Add(defaultLimit), true
	}
	return time.Time{}, false
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}
