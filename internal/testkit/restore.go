package testkit

import (
	"crypto/rand"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Restore puts a backup of the database at a URL into a new one, as docs/backup.md says, and returns the new URL.
func Restore(t testing.TB, databaseURL, backup string) string {
	t.Helper()
	if strings.HasPrefix(databaseURL, "sqlite:") {
		file := filepath.Join(t.TempDir(), "holdfast.db")
		WriteFile(t, file, ReadFile(t, backup))
		return "sqlite:" + file
	}
	restored := NewDatabase(t, databaseURL)
	postgres(t, "pg_restore", "--no-owner", "--single-transaction", "--dbname="+forLibpq(restored), backup)
	return restored
}

// NewDatabase makes a whole database on the PostgreSQL of a URL, and returns that URL with its name.
func NewDatabase(t testing.TB, databaseURL string) string {
	t.Helper()
	address, err := url.Parse(databaseURL)
	NoError(t, err)
	name := "test_" + strings.ToLower(rand.Text())
	postgres(t, "createdb", "--maintenance-db="+forLibpq(databaseURL), name)
	address.Path = "/" + name
	return address.String()
}

func forLibpq(databaseURL string) string {
	server, _, _ := strings.Cut(databaseURL, "&search_path=")
	return server
}

func postgres(t testing.TB, program string, args ...string) {
	t.Helper()
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}
