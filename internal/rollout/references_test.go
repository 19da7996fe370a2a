package rollout

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestWhatAMirrorHasUnderATag(t *testing.T) {
	released := "sha256:" + strings.Repeat("a", 64)
	another := "sha256:" + strings.Repeat("b", 64)
	app := matrix.Component{Name: "app", Image: "r.example/org/app", Tag: "v2", PinTag: "v2", Digest: released}
	const copied = "m.example/org/app:v2"
	for name, c := range map[string]struct {
		reference, has string
		severity       compat.Severity
		names          []string
	}{
		"the release's image": {copied, released, "", nil},
		"another image":       {copied, another, compat.Warning, []string{another, released}},
		"nothing":             {copied, "", compat.Error, []string{"does not have"}},
		"no mirror":           {app.Image + ":v2", another, "", nil},
	} {
		lookUp := func(matrix.Component, imageref.Ref) (string, error) { return c.has, nil }
		finding, _ := checkCopy(app, c.reference, lookUp)
		testkit.Equal(t, name, finding.Severity, c.severity)
		for _, text := range c.names {
			testkit.Equal(t, name+" names "+text, strings.Contains(finding.Message, text), true)
		}
	}
}
