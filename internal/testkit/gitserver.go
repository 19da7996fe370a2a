package testkit

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// GitToken is the password that a GitServer wants.
const GitToken = "git-secret-0123456789"

// GitServer serves repositories over HTTP, through git's own http-backend.
type GitServer struct {
	*Front
	Root string
	t    testing.TB
}

// NewGitServer starts a server with no repositories.
func NewGitServer(t testing.TB) *GitServer {
	accepts := func(token string) bool { return token == GitToken }
	onlyGit := func(git http.Handler) http.Handler { return git }
	return NewGitServerWith(t, accepts, onlyGit)
}

// NewGitServerWith starts a server that takes other passwords, and has more routes around git's.
func NewGitServerWith(
	t testing.TB, accepts func(token string) bool, around func(git http.Handler) http.Handler,
) *GitServer {
	root := t.TempDir()
	return &GitServer{Front: NewFront(t, around(gitHandler(t, root, accepts))), Root: root, t: t}
}

func gitHandler(t testing.TB, root string, accepts func(token string) bool) http.Handler {
	git, err := exec.LookPath("git")
	NoError(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{
		"GIT_PROJECT_ROOT=" + root,
		"GIT_HTTP_EXPORT_ALL=1",
		"REMOTE_USER=test",
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_CONFIG_NOSYSTEM=1",
	}}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, token, _ := r.BasicAuth(); !accepts(token) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		// CGI takes no chunked body.
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.ContentLength = int64(len(body))
		r.TransferEncoding = nil
		backend.ServeHTTP(w, r)
	})
}

// NewRepo makes a repository such as "org/app", and returns it with its URL.
func (s *GitServer) NewRepo(name string) (*Repo, string) {
	return NewRepoAt(s.t, filepath.Join(s.Root, name+".git")), s.URL + "/" + name + ".git"
}
