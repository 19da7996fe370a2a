// Package testkit gives tests real parts: git repositories and servers, a registry and a database.
//
// By default the registry is in memory and the database is SQLite. Under the
// build tag e2e the same tests get docker-registry and PostgreSQL, and fail if
// those are not there. Everything listens on loopback only.
package testkit

import (
	"flag"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// waitLimit only ends a test that would otherwise hang. It measures nothing.
const waitLimit = time.Minute

// Eventually waits for a condition in another process, which can send no signal.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(waitLimit)
	for !condition() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// NoError ends the test on an error.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal reports how got differs from want.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

var update = flag.Bool("update", false, "rewrite the golden files")

// Golden compares text with a file in testdata, or with -update, writes it.
func Golden(t testing.TB, name, got string) {
	t.Helper()
	file := filepath.Join("testdata", name)
	if *update {
		WriteFile(t, file, got)
	}
	Equal(t, file, got, ReadFile(t, file))
}

// WriteFile writes a file and the folders above it.
func WriteFile(t testing.TB, file, text string) {
	t.Helper()
	NoError(t, os.MkdirAll(filepath.Dir(file), 0o750))
	NoError(t, os.WriteFile(file, []byte(text), 0o600))
}

// ReadFile returns a file's text.
func ReadFile(t testing.TB, file string) string {
	t.Helper()
	content, err := os.ReadFile(file)
	NoError(t, err)
	return string(content)
}

// FreeAddress returns a loopback address on which nothing listens.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Start runs a server's program until the test ends.
func Start(t testing.TB, command *exec.Cmd) {
	t.Helper()
	if err := command.Start(); err != nil {
		t.Fatalf("%v: \"make e2e\" installs what the tests need", err)
	}
	t.Cleanup(func() {
		_ = command.Process.Kill() // It may have ended already.
		_ = command.Wait()
	})
}
