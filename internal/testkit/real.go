//go:build e2e

package testkit

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // The driver "pgx".
)

const registrySettings = `version: 0.1
storage: {filesystem: {rootdirectory: %q}, delete: {enabled: true}}
http: {addr: %q, relativeurls: true}
`

func registryHandler(t testing.TB) http.Handler {
	dir := t.TempDir()
	address := FreeAddress(t)
	settings := filepath.Join(dir, "config.yml")
	WriteFile(t, settings, fmt.Sprintf(registrySettings, dir, address))
	Start(t, exec.Command("docker-registry", "serve", settings))
	Eventually(t, "docker-registry listens", func() bool {
		connection, err := net.Dial("tcp", address)
		if err != nil {
			return false
		}
		return connection.Close() == nil
	})
	return httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
}

// DatabaseURL returns the URL of an empty PostgreSQL schema of the test's own.
func DatabaseURL(t testing.TB) string {
	server := os.Getenv("HOLDFAST_TEST_POSTGRES")
	if server == "" {
		t.Fatal("HOLDFAST_TEST_POSTGRES is not set: \"make e2e\" starts PostgreSQL and sets it")
	}
	db, err := sql.Open("pgx", server)
	NoError(t, err)
	defer db.Close()
	schema := "test_" + strings.ToLower(rand.Text())
	_, err = db.Exec("CREATE SCHEMA " + schema)
	NoError(t, err)
	return server + "&search_path=" + schema
}
