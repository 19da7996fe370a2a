// Package fakehub is a stand-in for GitHub, over real git repositories. It has
// state, pages its lists, checks credentials and permissions, counts a rate
// limit, and answers with the statuses and headers that GitHub documents.
package fakehub

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

// AppID is the id of the App that is installed on every repository.
const AppID = 4242

// pageSize is small, so that every list of a few items has several pages.
const pageSize = 2

// Hub is the stand-in. Its API is under /api/v3, as on GitHub Enterprise.
type Hub struct {
	*testkit.GitServer
	t testing.TB

	mutex  sync.Mutex
	repos  map[string]*repository
	tokens []string
	state  Settings
	lastID int64
}

// Settings are what a test can change.
type Settings struct {
	// Denied are permissions, such as "contents=write", that the caller lacks.
	Denied []string
	// Remaining is what is left of the rate limit until Reset.
	Remaining int
	Reset     time.Time
	// Build is CI: it runs for each new tag and each dispatch, and returns the run's conclusion, or "" if it is still going.
	Build func(repo, event, tag string, inputs map[string]string) string
}

var appKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	return key
})

// AppKey returns the App's private key.
func AppKey() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())}))
}

// New starts a hub, which also takes testkit.GitToken as a personal token.
func New(t testing.TB) *Hub {
	h := &Hub{t: t, repos: map[string]*repository{}, tokens: []string{testkit.GitToken}, state: Settings{Remaining: 5000}}
	mux := http.NewServeMux()
	h.GitServer = testkit.NewGitServerWith(t, h.accepts, func(git http.Handler) http.Handler {
		mux.Handle("/", git)
		return mux
	})
	mux.HandleFunc("GET /api/v3/repos/{owner}/{name}/installation", h.asApp(func() any { return object{"id": 7} }, http.StatusOK))
	mux.HandleFunc("POST /api/v3/app/installations/7/access_tokens", h.asApp(func() any {
		// Installation tokens can be this long.
		h.tokens = append(h.tokens, "ghs_"+strings.Repeat(rand.Text(), 20)[:516])
		return object{"token": h.tokens[len(h.tokens)-1], "expires_at": time.Now().Add(time.Hour), "permissions": h.permissions()}
	}, http.StatusCreated))
	for pattern, e := range endpoints {
		method, path, _ := strings.Cut(pattern, " ")
		mux.HandleFunc(method+" /api/v3/repos/{owner}/{name}"+path, func(w http.ResponseWriter, r *http.Request) { h.serve(w, r, e) })
	}
	return h
}

// Change changes the settings.
func (h *Hub) Change(change func(*Settings)) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	change(&h.state)
}

// permissions are the App's: all, less those that are denied.
func (h *Hub) permissions() object {
	granted := object{}
	for _, name := range []string{"contents", "pull_requests", "statuses", "actions", "workflows"} {
		for _, level := range []string{"read", "write"} {
			if slices.Contains(h.state.Denied, name+"="+level) {
				break
			}
			granted[name] = level
		}
	}
	return granted
}

func (h *Hub) accepts(token string) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Contains(h.tokens, token)
}

// object is a JSON answer. The stand-in spells out its own, so that it shares no types with the client.
type object = map[string]any

func answer(w http.ResponseWriter, r *http.Request, status int, body any) (counted bool) {
	text, _ := json.Marshal(body)
	if r.Method == http.MethodGet && status == http.StatusOK {
		tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(append(text, w.Header().Get("Link")...)))
		if w.Header().Set("ETag", tag); r.Header.Get("If-None-Match") == tag {
			w.WriteHeader(http.StatusNotModified)
			return false
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(text)
	return true
}

func refusal(message string) object { return object{"message": message} }

func (h *Hub) asApp(body func() any, status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		var claims jwt.RegisteredClaims
		_, err := jwt.ParseWithClaims(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), &claims, func(*jwt.Token) (any, error) { return &appKey().PublicKey, nil })
		if err != nil || claims.Issuer != strconv.Itoa(AppID) {
			answer(w, r, http.StatusUnauthorized, refusal("A JSON web token could not be decoded"))
			return
		}
		answer(w, r, status, body())
	}
}

func (h *Hub) serve(w http.ResponseWriter, r *http.Request, e endpoint) {
	if !h.accepts(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) {
		answer(w, r, http.StatusUnauthorized, refusal("Bad credentials"))
		return
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.state.Remaining == 0 && time.Now().After(h.state.Reset) {
		h.state.Remaining = 5000
	}
	w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(h.state.Remaining))
	w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(h.state.Reset.Unix(), 10))
	status, body := http.StatusForbidden, any(refusal("API rate limit exceeded"))
	switch {
	case h.state.Remaining == 0:
		answer(w, r, status, body)
		return
	case slices.ContainsFunc(h.state.Denied, func(denied string) bool { return strings.HasPrefix(denied, e.permission) }):
		w.Header().Set("X-Accepted-GitHub-Permissions", h.state.Denied[0])
		body = refusal("Resource not accessible by integration")
	default:
		c := call{Hub: h, repository: h.repository(r.PathValue("owner") + "/" + r.PathValue("name")), Request: r, header: w.Header()}
		status, body = e.handle(c)
	}
	if answer(w, r, status, body) {
		h.state.Remaining--
	}
}

// call is one request on a repository.
type call struct {
	*Hub
	*repository
	*http.Request
	header http.Header
}

func decode[T any](c call) (body T) {
	_ = json.NewDecoder(c.Body).Decode(&body)
	return body
}

// paged returns the page that a call asks for, newest first, and links to the next.
func paged[T any](c call, items []T) []T {
	items = slices.Clone(items)
	slices.Reverse(items)
	query := c.Request.URL.Query()
	page, _ := strconv.Atoi(query.Get("page"))
	start := min((max(page, 1)-1)*pageSize, len(items))
	if start+pageSize < len(items) {
		query.Set("page", strconv.Itoa(max(page, 1)+1))
		c.header.Set("Link", fmt.Sprintf(`<%s%s>; rel="next"`, c.Hub.URL, &url.URL{Path: c.Request.URL.Path, RawQuery: query.Encode()}))
	}
	return append([]T{}, items[start:min(start+pageSize, len(items))]...)
}
