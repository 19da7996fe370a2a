package imageref

import (
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

var digest = "sha256:" + strings.Repeat("a", 64)

func TestSplitKeepsTheSpelling(t *testing.T) {
	for text, want := range map[string]Ref{
		"":                           {},
		"app":                        {Name: "app"},
		"org/app:v1":                 {Name: "org/app", Tag: "v1"},
		"docker.io/org/app:v1":       {Name: "docker.io/org/app", Tag: "v1"},
		"localhost:5000/app":         {Name: "localhost:5000/app"},
		"localhost:5000/app:5000":    {Name: "localhost:5000/app", Tag: "5000"},
		"org/app@" + digest:          {Name: "org/app", Digest: digest},
		"org/app:v1@" + digest:       {Name: "org/app", Tag: "v1", Digest: digest},
		"{{ .Registry }}/app:${TAG}": {Name: "{{ .Registry }}/app", Tag: "${TAG}"},
	} {
		testkit.Equal(t, text, Split(text), want)
		testkit.Equal(t, "the text of "+text, want.String(), text)
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]Ref{
		"ubuntu":            {Name: "ubuntu", Tag: "latest"},
		"org/app:v1":        {Name: "org/app", Tag: "v1"},
		"org/app@" + digest: {Name: "org/app", Digest: digest},
	} {
		got, err := Parse(text)
		testkit.NoError(t, err)
		testkit.Equal(t, text, got, want)
	}
	for _, text := range []string{"", "Org/App", "org/app:", "org/app@", "org/app:v1+x", "org/app@sha256:abc", "https://me:s3cret@host/app"} {
		if _, err := Parse(text); fault.KindOf(err) != fault.Invalid || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v, want it refused without its secret", text, err)
		}
	}
}

func TestCheckName(t *testing.T) {
	for image, valid := range map[string]bool{
		"org/app": true, "localhost:5000/app": true, "ghcr.io/org/team/app": true,
		"": false, "org/app:v1": false, "org/app@" + digest: false, "Org/app": false, "https://ghcr.io/org/app": false,
	} {
		testkit.Equal(t, image, CheckName(image) == nil, valid)
	}
}

func TestRepositoryAgreesWithTheRegistryClient(t *testing.T) {
	for image, want := range map[string]string{
		"ubuntu":                  "docker.io/library/ubuntu",
		"docker.io/ubuntu":        "docker.io/library/ubuntu",
		"org/app":                 "docker.io/org/app",
		"index.docker.io/org/app": "docker.io/org/app",
		"index.example/app":       "index.example/app",
		"localhost/app":           "localhost/app",
		"registry:5000/app":       "registry:5000/app",
		"ghcr.io/org/team/app":    "ghcr.io/org/team/app",
	} {
		testkit.Equal(t, image, Repository(image), want)
		written, err := name.NewRepository(image)
		testkit.NoError(t, err)
		full, err := name.NewRepository(want)
		testkit.NoError(t, err)
		testkit.Equal(t, "where the client looks for "+image, written.Name(), full.Name())
	}
}
