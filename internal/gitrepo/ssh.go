package gitrepo

import (
	"cmp"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/ssh"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// sshAuth uses the configured key, or else a running agent, or else the user's default key.
func (s Source) sshAuth() (transport.AuthMethod, error) {
	hostKeys, err := s.hostKeys()
	if err != nil {
		return nil, err
	}
	user := cmp.Or(s.Endpoint().User, "git")
	if s.SSHKeyFile == "" && os.Getenv("SSH_AUTH_SOCK") != "" {
		agent, err := ssh.NewSSHAgentAuth(user)
		if err != nil {
			return nil, err
		}
		agent.HostKeyCallbackHelper = hostKeys
		return agent, nil
	}
	keys, err := ssh.NewPublicKeysFromFile(user, cmp.Or(s.SSHKeyFile, defaultKeyFile()), "")
	if err != nil {
		return nil, fault.Invalid.Errorf(
			"no SSH key for %s: set auth.sshKeyFile to a key without a passphrase, or run an agent (%w)", s.Host(), err)
	}
	keys.HostKeyCallbackHelper = hostKeys
	return keys, nil
}

// hostKeys checks the server against the configured known_hosts file, or else against the default ones.
func (s Source) hostKeys() (ssh.HostKeyCallbackHelper, error) {
	var files []string
	if s.KnownHostsFile != "" {
		files = append(files, s.KnownHostsFile)
	}
	known, err := ssh.NewKnownHostsDb(files...)
	if err != nil {
		return ssh.HostKeyCallbackHelper{}, fault.Invalid.Errorf(
			"no known_hosts file vouches for %s: set auth.knownHostsFile (%w)", s.Host(), err)
	}
	port := cmp.Or(s.Endpoint().Port, ssh.DefaultPort)
	address := net.JoinHostPort(s.Host(), strconv.Itoa(port))
	return ssh.HostKeyCallbackHelper{
		HostKeyCallback:   known.HostKeyCallback(),
		HostKeyAlgorithms: known.HostKeyAlgorithms(address),
	}, nil
}

// defaultKeyFile returns the first of the usual key files that exists, or else the RSA one.
func defaultKeyFile() string {
	home, _ := os.UserHomeDir()
	for _, key := range []string{"id_ed25519", "id_ecdsa"} {
		if name := filepath.Join(home, ".ssh", key); exists(name) {
			return name
		}
	}
	return filepath.Join(home, ".ssh", "id_rsa")
}
