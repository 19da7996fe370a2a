package writeback

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestWhatASnapshotNames(t *testing.T) {
	digest := "sha256:" + strings.Repeat("1", 64)
	m := matrix.Matrix{Version: "v1.1.0", Components: []matrix.Component{
		{Name: "mesh", Image: "org/mesh", Tag: "v1.1.0", Digest: digest},
		{Name: "proxy", Image: "org/proxy", Tag: "v1.0.0"},
	}}
	for _, c := range []struct {
		text           string
		patterns       []string
		matches, names bool
	}{
		{"image: org/mesh:v1.1.0", nil, true, true},
		{"image: org/mesh@" + digest, nil, true, true},
		{"image: org/mesh:v1.0.0", nil, false, false},
		{"image: org/proxy:v1.0.0", nil, true, false},
		{"- image: org/mesh:v1.0.0\n- image: org/mesh:v1.1.0", nil, false, true},
		{"image: org/other:v1.1.0", nil, false, false},
		{"{ not YAML", nil, false, false},
		{`V="v1.1.0"`, []string{`V="{{version}}"`}, true, true},
		{`V="v1.0.0"`, []string{`V="{{version}}"`}, false, false},
	} {
		consumer := config.Consumers([]plan.File{{Path: "file", Patterns: c.patterns}})[0]
		files := Snapshot{{Consumer: consumer, Text: c.text + "\n"}}
		testkit.Equal(t, c.text, []bool{files.Matches(m), files.Names(m, []string{"mesh", ""})}, []bool{c.matches, c.names})
	}
}
