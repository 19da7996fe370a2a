package repourl

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestOneRepositoryHasOneKey(t *testing.T) {
	for text, want := range map[string]string{
		"https://github.com/kserve/rest-proxy":          "github.com/kserve/rest-proxy",
		"https://GitHub.com/KServe/rest-proxy.git/":     "github.com/kserve/rest-proxy",
		"https://github.com:443/kserve/rest-proxy":      "github.com/kserve/rest-proxy",
		"git@github.com:kserve/rest-proxy.git":          "github.com/kserve/rest-proxy",
		"ssh://git@github.com:22/kserve/rest-proxy.git": "github.com/kserve/rest-proxy",
		"git://github.com/kserve/rest-proxy.git":        "github.com/kserve/rest-proxy",
		"https://git.example:8443/a/b":                  "git.example:8443/a/b",
		"../proxy":                                      "/srv/proxy",
		"/repos/Proxy/":                                 "/repos/Proxy",
		"file:///repos/proxy":                           "/repos/proxy",
	} {
		location, err := Parse(text, "/srv/holdfast")
		testkit.NoError(t, err)
		testkit.Equal(t, text, location.Key(), want)
		testkit.Equal(t, text+" is local", location.IsLocal(), strings.HasPrefix(want, "/"))
	}
}

func TestRefusalsKeepTheSecretOut(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:s3cret@host/a":     "holds a credential",
		"https://s3cret@host/a":        "holds a credential",
		"ssh://git:s3cret@host/a":      "holds a credential",
		"https://host/a?token=s3cret":  "holds a credential or a query",
		"ftp://host/a":                 "ftp:// is not supported",
		"https://me:s3cret@host:x/a/b": "is not a git URL",
	} {
		_, err := Parse(text, "/")
		if fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
