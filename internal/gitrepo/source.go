package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/plumbing/transport/ssh"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// Location is where a repository is: a URL without secrets, or an absolute path.
type Location struct {
	text     string
	endpoint *transport.Endpoint
}

var remoteForm = regexp.MustCompile(`^([a-zA-Z][\w+]*://|([^/@:\s]+@)?[^/@:\s]{2,}:[^\\])`)

// ParseLocation reads an HTTPS or SSH URL, or a path relative to dir.
func ParseLocation(text, dir string) (Location, error) {
	local, isFileURL := strings.CutPrefix(text, "file://")
	if isFileURL || !remoteForm.MatchString(text) {
		if !filepath.IsAbs(local) {
			local = filepath.Join(dir, local)
		}
		local, err := filepath.Abs(local)
		return Location{text: local, endpoint: &transport.Endpoint{Protocol: "file", Path: local}}, err
	}
	endpoint, err := transport.NewEndpoint(text)
	switch {
	case err != nil:
		return Location{}, fault.Invalid.Errorf("%s is not a git URL", fault.Redact(text))
	case endpoint.Password != "" || endpoint.User != "" && endpoint.Protocol != "ssh" || strings.Contains(text, "?"):
		return Location{}, fault.Invalid.Errorf("the repository URL holds a credential or a query: remove it, and give the token in HOLDFAST_GIT_TOKEN or under auth")
	case defaultPorts[endpoint.Protocol] == 0:
		return Location{}, fault.Invalid.Errorf("%s:// is not supported: use https, ssh or a local path", endpoint.Protocol)
	}
	return Location{text: text, endpoint: endpoint}, nil
}

func (l Location) String() string { return l.text }

// IsLocal reports whether the repository is read in place.
func (l Location) IsLocal() bool { return l.endpoint.Protocol == "file" }

// Host returns the remote's host name, or "" for a local path.
func (l Location) Host() string { return strings.ToLower(l.endpoint.Host) }

// Path returns the repository's path on its host, such as "kserve/rest-proxy".
func (l Location) Path() string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.Trim(l.endpoint.Path, "/"), ".git"), "/")
}

var defaultPorts = map[string]int{"https": 443, "http": 80, "ssh": 22, "git": 9418}

// Key is the same for the HTTPS, SSH and web URLs of one repository. Another port may be another server.
func (l Location) Key() string {
	if l.IsLocal() {
		return l.text
	}
	host := l.Host()
	if port := l.endpoint.Port; port != 0 && port != defaultPorts[l.endpoint.Protocol] {
		host += ":" + strconv.Itoa(port)
	}
	return host + "/" + strings.ToLower(l.Path())
}

// Source is a repository and the credentials for it.
type Source struct {
	Location
	// Token returns the password for HTTPS, or "". It is called for each use, as tokens expire.
	Token          func(context.Context) (string, error)
	Username       string
	CAFile         string
	SSHKeyFile     string
	KnownHostsFile string
	// Also is one more ref to mirror, such as the head of a pull request.
	Also string
}

// connection is a Source with its secrets read.
type connection struct {
	Source
	auth     transport.AuthMethod
	caBundle []byte
	secret   string
}

func (s Source) connect(ctx context.Context) (c connection, err error) {
	c.Source = s
	if s.CAFile != "" {
		if c.caBundle, err = os.ReadFile(s.CAFile); err != nil {
			return c, fault.Invalid.Errorf("auth.caFile: %w", err)
		}
	}
	protocol := s.endpoint.Protocol
	if protocol == "ssh" {
		c.auth, err = s.sshAuth()
		return c, err
	}
	if s.Token == nil || protocol != "https" && (protocol != "http" || !isLoopback(s.Host())) {
		return c, nil
	}
	if c.secret, err = s.Token(ctx); c.secret != "" {
		c.auth = &http.BasicAuth{Username: cmp.Or(s.Username, "x-access-token"), Password: c.secret}
	}
	return c, err
}

func isLoopback(host string) bool {
	return host == "localhost" || net.ParseIP(strings.Trim(host, "[]")).IsLoopback()
}

func (s Source) sshAuth() (transport.AuthMethod, error) {
	var files []string
	if s.KnownHostsFile != "" {
		files = append(files, s.KnownHostsFile)
	}
	known, err := ssh.NewKnownHostsDb(files...)
	if err != nil {
		return nil, fault.Invalid.Errorf("no known_hosts file vouches for %s: set auth.knownHostsFile (%w)", s.Host(), err)
	}
	hostKeys := ssh.HostKeyCallbackHelper{
		HostKeyCallback:   known.HostKeyCallback(),
		HostKeyAlgorithms: known.HostKeyAlgorithms(net.JoinHostPort(s.Host(), strconv.Itoa(cmp.Or(s.endpoint.Port, ssh.DefaultPort)))),
	}
	user, keyFile := cmp.Or(s.endpoint.User, "git"), s.SSHKeyFile
	if keyFile == "" && os.Getenv("SSH_AUTH_SOCK") != "" {
		agent, err := ssh.NewSSHAgentAuth(user)
		if err != nil {
			return nil, err
		}
		agent.HostKeyCallbackHelper = hostKeys
		return agent, nil
	}
	keys, err := ssh.NewPublicKeysFromFile(user, cmp.Or(keyFile, defaultKeyFile()), "")
	if err != nil {
		return nil, fault.Invalid.Errorf("no SSH key for %s: set auth.sshKeyFile to a key without a passphrase, or run an agent (%w)", s.Host(), err)
	}
	keys.HostKeyCallbackHelper = hostKeys
	return keys, nil
}

func defaultKeyFile() (name string) {
	home, _ := os.UserHomeDir()
	for _, key := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		if name = filepath.Join(home, ".ssh", key); exists(name) {
			break
		}
	}
	return name
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// explain names the remote and the cause, says whether to try again, and hides the token.
func (c connection) explain(doing string, err error) error {
	if unexpected, ok := errors.AsType[*plumbing.UnexpectedError](err); ok {
		err = unexpected.Err
	}
	kind := fault.Failed
	_, isNetwork := errors.AsType[*net.OpError](err)
	request, isRequest := errors.AsType[*url.Error](err)
	switch status, isStatus := errors.AsType[*http.Err](err); {
	case errors.Is(err, transport.ErrAuthenticationRequired), errors.Is(err, transport.ErrAuthorizationFailed):
		err = errors.New("the remote refused the credentials: check HOLDFAST_GIT_TOKEN or the component's auth, and that it may write if this is a push")
	case errors.Is(err, transport.ErrRepositoryNotFound):
		err = errors.New("there is no such repository, or the credentials may not see it")
	case isStatus:
		if err = fmt.Errorf("the remote answered %s", status.Response.Status); status.StatusCode() == 429 || status.StatusCode() >= 500 {
			kind = fault.Unavailable
		}
	case isNetwork, errors.Is(err, context.DeadlineExceeded), isRequest && !strings.Contains(request.Error(), "certificate"):
		kind = fault.Unavailable
	}
	return fault.Redacted(kind.Errorf("%s %s: %w", doing, c.text, err), c.secret)
}
