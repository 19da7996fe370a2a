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
	// longestWait is what a request sits out. A longer limit fails it, and its job comes back later.
	longestWait = 10 * time.Second
	// unnamedLimit is GitHub's advice for a secondary limit that gives no time.
	unnamedLimit = time.Minute
	maxTries     = 3
	maxCached    = 256
	maxAnswer    = 32 << 20
)

type limitError struct{ until time.Time }

func (e *limitError) Error() string {
	return fmt.Sprintf("GitHub's rate limit holds until %s", e.until.UTC().Format("15:04:05 MST"))
}

func (e *limitError) Unwrap() error { return forge.ErrRateLimited }

// politeTransport keeps GitHub's rules for clients: one request at a time, none
// while a limit holds, and conditional requests, whose 304 costs nothing.
type politeTransport struct {
	base  http.RoundTripper
	mutex sync.Mutex
	until time.Time
	cache map[string]answer
}

type answer struct {
	status int
	header http.Header
	body   []byte
}

func newPoliteTransport() *politeTransport {
	base := http.DefaultTransport.(*http.Transport).Clone()
	// GitHub itself ends a request after ten seconds.
	base.ResponseHeaderTimeout = 15 * time.Second
	return &politeTransport{base: base, cache: map[string]answer{}}
}

func (t *politeTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	var body []byte
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	for try := 1; ; try++ {
		if wait := time.Until(t.until); wait > longestWait || try > maxTries {
			return nil, &limitError{until: t.until}
		} else if err := sleep(request.Context(), wait); err != nil {
			return nil, err
		}
		got, err := t.send(request, body)
		if err != nil {
			return nil, err
		}
		if t.noteLimit(got) {
			continue // A limited request was not carried out, so even a write can be sent again.
		}
		if got.status < http.StatusInternalServerError || request.Method != http.MethodGet || try == maxTries {
			status := fmt.Sprintf("%d %s", got.status, http.StatusText(got.status))
			return &http.Response{StatusCode: got.status, Status: status, Header: got.header.Clone(), Body: io.NopCloser(bytes.NewReader(got.body)), Request: request}, nil
		}
		t.until = time.Now().Add(time.Duration(try) * 200 * time.Millisecond)
	}
}

func (t *politeTransport) send(request *http.Request, body []byte) (answer, error) {
	request = request.Clone(request.Context())
	if request.Body = nil; len(body) > 0 {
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
	if got.body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer)); err != nil {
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

// noteLimit reports whether an answer is a rate limit, and notes how long it holds.
func (t *politeTransport) noteLimit(got answer) bool {
	if got.status != http.StatusForbidden && got.status != http.StatusTooManyRequests {
		return false
	}
	seconds, err := strconv.Atoi(got.header.Get("Retry-After"))
	switch reset, _ := strconv.ParseInt(got.header.Get("X-RateLimit-Reset"), 10, 64); {
	case err == nil:
		t.until = time.Now().Add(time.Duration(seconds) * time.Second)
	case got.header.Get("X-RateLimit-Remaining") == "0" && reset > 0:
		t.until = time.Unix(reset+1, 0)
	case got.status == http.StatusTooManyRequests || bytes.Contains(got.body, []byte("rate limit")):
		t.until = time.Now().Add(unnamedLimit)
	default:
		return false
	}
	return true
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}
