// Package repourl says where a git repository is, and when two addresses name the same one.
package repourl

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// Location is where a repository is: a URL without secrets, or an absolute path.
type Location struct {
	text     string
	endpoint transport.Endpoint
}

// remoteForm matches scheme://... and scp's [user@]host:path, but not a Windows drive.
var remoteForm = regexp.MustCompile(`^([a-zA-Z][\w+]*://|([^/@:\s]+@)?[^/@:\s]{2,}:[^\\])`)

var defaultPorts = map[string]int{"https": 443, "http": 80, "ssh": 22, "git": 9418}

// Parse reads an HTTPS or SSH URL, or a path relative to dir.
func Parse(text, dir string) (Location, error) {
	if path, isFileURL := strings.CutPrefix(text, "file://"); isFileURL || !remoteForm.MatchString(text) {
		return local(path, dir)
	}
	endpoint, err := transport.NewEndpoint(text)
	if err != nil {
		return Location{}, fault.Invalid.Errorf("%s is not a git URL", fault.Redact(text))
	}
	// Over HTTPS, a token is often written in the user's place.
	hasCredential := endpoint.Password != "" || endpoint.User != "" && endpoint.Protocol != "ssh"
	if hasCredential || strings.Contains(text, "?") {
		return Location{}, fault.Invalid.Errorf(
			"the repository URL holds a credential or a query: remove it, " +
				"and give the token in HOLDFAST_GIT_TOKEN or under auth")
	}
	if defaultPorts[endpoint.Protocol] == 0 {
		return Location{}, fault.Invalid.Errorf("%s:// is not supported: use https, ssh or a local path", endpoint.Protocol)
	}
	return Location{text: text, endpoint: *endpoint}, nil
}

func local(path, dir string) (Location, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path, err := filepath.Abs(path)
	return Location{text: path, endpoint: transport.Endpoint{Protocol: "file", Path: path}}, err
}

func (l Location) String() string { return l.text }

// Endpoint returns the location in its parts.
func (l Location) Endpoint() transport.Endpoint { return l.endpoint }

// IsLocal reports whether the repository is read in place.
func (l Location) IsLocal() bool { return l.endpoint.Protocol == "file" }

// Host returns the remote's host name, or "" for a local path.
func (l Location) Host() string { return strings.ToLower(l.endpoint.Host) }

// Path returns the repository's path on its host, such as "kserve/rest-proxy".
func (l Location) Path() string {
	path := strings.TrimSuffix(strings.Trim(l.endpoint.Path, "/"), ".git")
	return strings.TrimSuffix(path, "/")
}

// Server is the host, with its port unless that is the usual one. Another port may be another server.
func (l Location) Server() string {
	if port := l.endpoint.Port; port != 0 && port != defaultPorts[l.endpoint.Protocol] {
		return l.Host() + ":" + strconv.Itoa(port)
	}
	return l.Host()
}

// Key is the same for the HTTPS, SSH and web URLs of one repository.
func (l Location) Key() string {
	if l.IsLocal() {
		return l.text
	}
	return l.Server() + "/" + strings.ToLower(l.Path())
}
