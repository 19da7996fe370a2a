package gitrepo

import (
	"crypto/ed25519"
	"encoding/pem"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gliderlabs/ssh"
	xssh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func newKey(t *testing.T) (signer xssh.Signer, file string) {
	_, key, err := ed25519.GenerateKey(nil)
	testkit.NoError(t, err)
	block, err := xssh.MarshalPrivateKey(key, "")
	testkit.NoError(t, err)
	file = filepath.Join(t.TempDir(), "key")
	testkit.WriteFile(t, file, string(pem.EncodeToMemory(block)))
	signer, err = xssh.NewSignerFromKey(key)
	testkit.NoError(t, err)
	return signer, file
}

// serveGit hands an SSH session to git-upload-pack or git-receive-pack.
func serveGit(session ssh.Session) {
	command := exec.CommandContext(session.Context(), session.Command()[0], session.Command()[1:]...)
	command.Stdout = session
	command.Stderr = session.Stderr()
	input, _ := command.StdinPipe()
	go func() {
		_, _ = io.Copy(input, session)
		_ = input.Close()
	}()
	if command.Run() != nil {
		_ = session.Exit(1)
	}
}

func TestSSH(t *testing.T) {
	t.Parallel()
	host, _ := newKey(t)
	user, userKeyFile := newKey(t)
	stranger, strangerKeyFile := newKey(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.NoError(t, err)
	server := &ssh.Server{
		Handler:          serveGit,
		HostSigners:      []ssh.Signer{host},
		PublicKeyHandler: func(_ ssh.Context, key ssh.PublicKey) bool { return ssh.KeysEqual(key, user.PublicKey()) },
	}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	remote := testkit.NewRepo(t)
	commit := remote.Commit("1", testkit.Files{"app": "1"})
	mirrors := Mirrors{Dir: t.TempDir()}
	source := sourceAt(t, "ssh://git@"+listener.Addr().String()+remote.Dir)
	source.SSHKeyFile = userKeyFile
	source.KnownHostsFile = filepath.Join(t.TempDir(), "known_hosts")
	trust := func(key xssh.Signer) {
		line := knownhosts.Line([]string{listener.Addr().String()}, key.PublicKey())
		testkit.WriteFile(t, source.KnownHostsFile, line+"\n")
	}
	trust(stranger)
	_, err = look(t, mirrors, source, "HEAD")
	failsWith(t, err, fault.Failed, "key mismatch")

	trust(host)
	_, err = createTag(t, mirrors, source, "v1", commit)
	testkit.NoError(t, err)
	sees(t, mirrors, source, "v1", "1 v1")

	source.SSHKeyFile = strangerKeyFile
	_, err = look(t, mirrors, source, "HEAD")
	failsWith(t, err, fault.Failed, "unable to authenticate")
}
