package matrix

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/fault"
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

func TestMediaTypes(t *testing.T) {
	for format, want := range map[string]string{
		"text": "text/plain; charset=utf-8", "env": "text/plain; charset=utf-8",
		"markdown": "text/markdown; charset=utf-8",
		"json":     "application/json", "yaml": "application/yaml", "modelmesh": "application/yaml",
		"kustomize": "application/yaml", "helm": "application/yaml", "unknown": "application/yaml",
	} {
		testkit.Equal(t, format, MediaType(format), want)
	}
}

func TestWhatCannotBeRendered(t *testing.T) {
	for format, want := range map[string]string{
		"xml": `there is no format "xml": choose one of text, json, yaml, modelmesh, kustomize, helm, ` +
			`env, markdown`,
		"modelmesh": "no component of shop has a configKey",
	} {
		_, err := Render(Matrix{Project: "shop"}, format, PinAuto)
		if fault.KindOf(err) != fault.Invalid || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", format, err, want)
		}
	}
}

func TestUnusualNames(t *testing.T) {
	m := Matrix{Components: []Component{
		{Name: "3d.a", Image: "org/a", Tag: "v1", Digest: "sha256:a", ConfigKey: "images.a"},
		{Name: "b", Image: "org/b", Tag: "v1", Digest: "sha256:b", ConfigKey: "images.b"},
	}}
	testkit.Equal(t, "a variable starts with no digit", strings.Fields(render(t, m, "env", PinTag))[0],
		"_3D_A_IMAGE=org/a:v1")
	testkit.Equal(t, "keys share their parent", strings.Count(render(t, m, "helm", PinTag), "images:"), 1)
}
