package matrix

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func sample() Matrix {
	digest := func(c string) string { return "sha256:" + strings.Repeat(c, 64) }
	return Matrix{SchemaVersion: SchemaVersion, Project: "modelmesh", Version: "v0.13.0", Components: []Component{
		{Name: "rest-proxy", Image: "kserve/rest-proxy", Tag: "v0.13.0", Digest: digest("a"), Commit: strings.Repeat("1", 40), ConfigKey: "restProxy.image"},
		{Name: "modelmesh", Image: "kserve/modelmesh", Tag: "1.10.0", PinTag: "1.10.0", Digest: digest("b"), Commit: strings.Repeat("2", 40), ConfigKey: "modelMeshImage"},
		{Name: "controller", Image: "kserve/modelmesh-controller", Tag: "v0.13.0", Digest: digest("c"), Commit: strings.Repeat("3", 40), Lead: true},
	}}
}

func render(t *testing.T, m Matrix, format string, pin Pin) string {
	t.Helper()
	text, err := Render(m, format, pin)
	testkit.NoError(t, err)
	return string(text)
}

func TestFormats(t *testing.T) {
	for _, format := range Formats {
		testkit.Golden(t, format+".golden", render(t, sample(), format, PinAuto))
	}
	testkit.Golden(t, "modelmesh-by-digest.golden", render(t, sample(), "modelmesh", PinDigest))
}

func TestConfigMapChangesOnlyWithADigest(t *testing.T) {
	later := sample()
	later.Version, later.Components[0].Tag, later.Components[0].Commit = "v0.14.0", "v0.14.0", "other"
	later.Components[0], later.Components[1] = later.Components[1], later.Components[0]
	testkit.Equal(t, "ConfigMap", render(t, later, "modelmesh", PinAuto), render(t, sample(), "modelmesh", PinAuto))
}
