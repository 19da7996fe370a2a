package testkit

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Front is a proxy in front of a server. It records each request, and lets a test intercept it.
type Front struct {
	*httptest.Server

	mutex     sync.Mutex
	requests  []string
	intercept func(http.ResponseWriter, *http.Request, http.Handler)
}

// NewFront serves a handler on loopback until the test ends.
func NewFront(t testing.TB, handler http.Handler) *Front {
	f := new(Front)
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mutex.Lock()
		f.requests = append(f.requests, r.Method+" "+r.URL.Path)
		intercept := f.intercept
		f.mutex.Unlock()
		if intercept != nil {
			intercept(w, r, handler)
		} else {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(f.Close)
	return f
}

// Host returns the address, as an image name would start with it.
func (f *Front) Host() string { return f.Listener.Addr().String() }

// Intercept sends every request through a function, which may pass it on. Nil ends that.
func (f *Front) Intercept(intercept func(w http.ResponseWriter, r *http.Request, server http.Handler)) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.intercept = intercept
}

// Refuse answers the requests that match with a status, until the next Intercept.
func (f *Front) Refuse(status int, matches func(*http.Request) bool) {
	f.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if matches == nil || matches(r) {
			w.WriteHeader(status)
		} else {
			server.ServeHTTP(w, r)
		}
	})
}

// Requests returns "METHOD path" for each request since the last call.
func (f *Front) Requests() []string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	requests := slices.Clone(f.requests)
	f.requests = nil
	return requests
}
