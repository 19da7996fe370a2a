//go:build !e2e

package testkit

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/holdfast-release/holdfast/internal/sample"
)

func registryHandler(testing.TB) http.Handler { return sample.Registry() }

// DatabaseURL returns the URL of an empty database of the test's own.
func DatabaseURL(t testing.TB) string { return "sqlite:" + filepath.Join(t.TempDir(), "holdfast.db") }
