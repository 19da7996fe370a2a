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
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/plumbing/transport/ssh"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/repourl"
)

// Source is a repository and the credentials for it.
type Source struct {
	repourl.Location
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
	protocol := s.Endpoint().Protocol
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
		HostKeyAlgorithms: known.HostKeyAlgorithms(net.JoinHostPort(s.Host(), strconv.Itoa(cmp.Or(s.Endpoint().Port, ssh.DefaultPort)))),
	}
	user, keyFile := cmp.Or(s.Endpoint().User, "git"), s.SSHKeyFile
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
	return fault.Redacted(kind.Errorf("%s %s: %w", doing, c.String(), err), c.secret)
}
