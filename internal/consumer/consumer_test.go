package consumer

import (
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

var (
	digests = strings.NewReplacer("@A", "sha256:"+strings.Repeat("a", 64), "@B", "sha256:"+strings.Repeat("b", 64))
	release = matrix.Matrix{Version: "v1.1.0", Components: []matrix.Component{
		{Name: "proxy", Image: "org/proxy", Tag: "v1.1.0", Digest: digests.Replace("@A"), ConfigKey: "restProxy.image", FormerImages: []string{"org/old-proxy"}},
		{Name: "mesh", Image: "org/mesh", Tag: "v1.0.0", PinTag: "v1.0.0", Digest: digests.Replace("@B"), ConfigKey: "modelMeshImage"},
		{Name: "controller", Image: "org/controller", Tag: "v1.1.0", Digest: "sha256:c", Lead: true},
	}}
)

func cases(t testing.TB) []txtar.File {
	return txtar.Parse([]byte(digests.Replace(testkit.ReadFile(t, "testdata/cases.txtar")))).Files
}

func pins(t *testing.T, text string, options Options, want string) {
	t.Helper()
	got, err := Pin("file", text, release, options)
	testkit.NoError(t, err)
	testkit.Equal(t, "pinned", got.Text, want)
	again, err := Pin("file", got.Text, release, options)
	testkit.NoError(t, err)
	testkit.Equal(t, "a second run", again, Result{Text: got.Text, Changes: []Change{}})
}

func TestPin(t *testing.T) {
	for _, file := range cases(t) {
		before, after, _ := strings.Cut(string(file.Data), "=>")
		for saved, save := range map[string]func(string) string{
			"clean":          func(text string) string { return text },
			"BOM and CRLF":   func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
			"no final break": func(text string) string { return strings.TrimSuffix(text, "\n") },
		} {
			t.Run(file.Name+"/"+saved, func(t *testing.T) {
				if want, succeeds := strings.CutPrefix(after, "\n"); succeeds {
					if file.Name != "an empty ConfigMap" || saved != "no final break" {
						want = save(want) // A new "|" block needs its final break.
					}
					pins(t, save(before), Options{}, want)
				} else if _, err := Pin("file", save(before), release, Options{}); err == nil || !strings.Contains(err.Error(), strings.TrimSpace(after)) {
					t.Errorf("got %v, want%s", err, after)
				}
			})
		}
	}
}

func TestOnlyAnExplicitPinConverts(t *testing.T) {
	byTag, byDigest := "kind: Pod\nimage: org/mesh:v1.0.0\n", digests.Replace("kind: Pod\nimage: org/mesh@@B\n")
	pins(t, byTag, Options{Pin: matrix.PinDigest}, byTag)
	pins(t, byTag, Options{Pin: matrix.PinDigest, Convert: true}, byDigest)
	pins(t, byDigest, Options{Pin: matrix.PinTag}, byDigest)
	pins(t, byDigest, Options{Pin: matrix.PinTag, Convert: true}, byTag)
}

func TestPatterns(t *testing.T) {
	var options Options
	for _, text := range []string{`RELEASE="{{version}}"`, "download/{{version}}", "proxy-{{proxy.tag}}", "mesh ({{ mesh.tag }})", "docker pull {{proxy.image}}"} {
		pattern, err := ParsePattern(text)
		testkit.NoError(t, err)
		options.Patterns = append(options.Patterns, pattern)
	}
	pins(t, "RELEASE=\"latest\"\r\ndownload/v1.0.0-rc1.tar.gz, proxy-v1.0.0-linux, mesh (v1.0.0).\ndocker pull mirror.example/org/proxy:v1.0.0.", options,
		digests.Replace("RELEASE=\"v1.1.0\"\r\ndownload/v1.1.0.tar.gz, proxy-v1.1.0-linux, mesh (v1.0.0).\ndocker pull mirror.example/org/proxy@@A."))
	if _, err := Pin("file", "other", release, options); err == nil || !strings.Contains(err.Error(), "matches nothing") {
		t.Errorf("got %v", err)
	}
	if _, err := ParsePattern("{{version}}"); err == nil {
		t.Error("a pattern with no text around it was accepted")
	}
}

func TestPatternsAndUnusualVersions(t *testing.T) {
	pin := func(text, pattern, version string) (string, error) {
		parsed, err := ParsePattern(pattern)
		testkit.NoError(t, err)
		got, err := Pin("file", text, matrix.Matrix{Version: version}, Options{Patterns: []Pattern{parsed}})
		return got.Text, err
	}
	for before, want := range map[string]string{"V=v1.0.0-preview2": "V=v1.1.0", "V=v1.0.0-RC1.zip": "V=v1.1.0.zip", "V=v1.0.0-devkit": "V=v1.1.0-devkit"} {
		got, err := pin(before, "V={{version}}", "v1.1.0")
		testkit.NoError(t, err)
		testkit.Equal(t, before, got, want)
	}
	if _, err := pin("\nV=v1.0.0;", "V={{version}}", "v1.1.0-m1"); err == nil || !strings.Contains(err.Error(), "line 2: the pattern") {
		t.Errorf("got %v", err)
	}
	got, err := pin("V=v1.0.0;", "V={{version}};", "v1.1.0-m1")
	testkit.NoError(t, err)
	testkit.Equal(t, "with the text that follows", got, "V=v1.1.0-m1;")
}

func TestOneWordDoesNotMakeAMirror(t *testing.T) {
	components := []matrix.Component{{Name: "agent", Image: "acme.example/agent"}}
	for name, want := range map[string]bool{
		"acme.example/agent": true, "mirror.example/agent": true, "mirror.example/cache/acme.example/agent": true, "gcr.io/datadoghq/agent": false, "grafana/agent": false,
	} {
		_, owned := Owner(components, name)
		testkit.Equal(t, name, owned, want)
	}
}

func FuzzPin(f *testing.F) {
	for _, file := range cases(f) {
		before, _, _ := strings.Cut(string(file.Data), "=>")
		f.Add(before)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if first, err := Pin("file", text, release, Options{}); err == nil {
			pins(t, text, Options{}, first.Text)
		}
	})
}

func TestTags(t *testing.T) {
	for text, want := range map[string]map[string]string{
		"a: {image: 'org/mesh:v1'}\nb: {image: 'org/mesh:v2'}\nc: {image: 'org/proxy@sha256:1'}": {"mesh": "v1"},
		"images: [{name: org/proxy, newTag: v3}]":                                                {"proxy": "v3"},
		"kind: List\nitems: [{kind: Pod, image: 'org/proxy:v4'}]":                                {"proxy": "v4"},
		"a: [": nil,
	} {
		testkit.Equal(t, text, Tags(text, release.Components, Options{}), want)
	}
}

func TestHelmImages(t *testing.T) {
	for before, want := range map[string]string{
		"{repository: org/proxy}":             `{"tag": "v1.1.0@@A", repository: org/proxy}`,
		"{repository: org/proxy, digest: ''}": "{repository: org/proxy, digest: '@A'}",
		"{repository: org/mesh, digest: old}": `{"tag": "v1.0.0", repository: org/mesh, digest: ""}`,
		"{registry: docker.io, name: org/proxy, tag: v1@other}": "{registry: docker.io, name: org/proxy, " +
			"tag: v1.1.0@@A}",
	} {
		pins(t, "a: "+before, Options{}, "a: "+digests.Replace(want))
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"\xff\xfea\x00": "file: it is UTF-16: save it as UTF-8",
		"a: {repository: org/old-proxy, tag: v1}": "file: line 1: the image has moved to org/proxy: " +
			"change its name here first",
		"images: [{name: org/old-proxy, newTag: v1}]": "file: line 1: the image has moved to org/proxy: " +
			"set newName here first",
	} {
		if _, err := Pin("file", text, release, Options{}); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
