package manifests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func account(name string) string {
	return "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: " + name + "\n"
}

func read(files testkit.Files, source Source) Set {
	objects := testkit.NewObjects()
	return NewReader(objects).Read(objects.Tree(files), []Source{source})
}

func paths(patterns ...string) Source { return Source{Paths: patterns} }

// setOf reads manifests that must have no problem.
func setOf(t *testing.T, text string) Set {
	t.Helper()
	set := read(testkit.Files{"all.yaml": text}, Source{Paths: []string{"all.yaml"}, NamePrefix: "shop-"})
	testkit.Equal(t, "the problems", set.Problems(), nil)
	return set
}

func TestRead(t *testing.T) {
	const (
		inJSON   = `{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "%s"}}`
		crdPatch = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a.b}}"
	)
	a := account("a")
	b := account("b")
	for name, c := range map[string]struct {
		files            testkit.Files
		source           Source
		objects, problem string
	}{
		"a folder": {
			files:   testkit.Files{"c/a.yaml": a, "c/deep/b.YML": b, "c/README.md": "{{", "cc/x.yaml": account("x")},
			source:  paths("./c/"),
			objects: "a b",
		},
		"the root":           {testkit.Files{"a.yaml": a, "c/b.yaml": b}, paths("."), "a b", ""},
		"a glob":             {testkit.Files{"c/a.yaml": a, "c/d/b.yaml": b}, paths("c/*.yaml"), "a", ""},
		"a glob of folders":  {testkit.Files{"c/a.yaml": a, "d/b.yaml": b}, paths("{c,gone}"), "a", ""},
		"a file by its name": {testkit.Files{"install": a}, paths("install"), "a", ""},
		"several documents":  {testkit.Files{"f.yaml": "# x\n---\n" + a + "---\n---\n" + b}, paths("."), "a b", ""},
		"a stream of JSON":   {testkit.Files{"f.json": fmt.Sprintf(inJSON+inJSON, "a", "b")}, paths("."), "a b", ""},
		"the same one twice": {testkit.Files{"f.yaml": a, "g.yaml": "# Again.\n" + a}, paths("."), "a", ""},
		"no objects":         {testkit.Files{"f.yaml": a + "---\n- op: add\n---\nx: 1"}, paths("."), "a", ""},
		"a patch on its own": {testkit.Files{"f.yaml": a, "patch.yaml": crdPatch}, paths("."), "a", ""},
		"BOM and CRLF": {
			files:   testkit.Files{"f.yaml": "\uFEFF" + strings.ReplaceAll(a+"---\n"+b, "\n", "\r\n")},
			source:  paths("."),
			objects: "a b",
		},
		"lists": {
			files: testkit.Files{
				"f.yaml": "kind: List\nitems: [" + fmt.Sprintf(inJSON, "a") + "]",
				"g.yaml": "apiVersion: v1\nkind: ServiceAccountList\nitems: [{metadata: {name: b}}]",
			},
			source:  paths("."),
			objects: "a b",
		},
		"what a kustomization above uses": {
			files: testkit.Files{
				"kustomization.yaml": "patches: [{path: c/p.yaml}, c/q.yaml]\n" +
					"configMapGenerator: [{files: [k=c/r.yaml]}]",
				"c/a.yaml": a,
				"c/p.yaml": a + "automountServiceAccountToken: false",
				"c/q.yaml": b,
				"c/r.yaml": "{{",
			},
			source:  paths("c"),
			objects: "a",
		},
		"exclude and ignore": {
			files:   testkit.Files{"a.yaml": a + "---\n" + account("test-1"), "old/b.yaml": b},
			source:  Source{Paths: []string{"."}, Exclude: []string{"old"}, Ignore: []string{"ServiceAccount/test-*"}},
			objects: "a",
		},
		"a path that is gone":  {testkit.Files{"a.yaml": a}, paths("a.yaml", "crds"), "a", "crds matches no file"},
		"no object in a path":  {testkit.Files{"c/values.yaml": "x: 1"}, paths("c"), "", "c matches no file"},
		"broken YAML":          {testkit.Files{"a.yaml": a, "b.yaml": b + "x: ["}, paths("."), "a", "b.yaml cannot"},
		"a template":           {testkit.Files{"a.yaml": "{{- if .x }}\n" + a}, paths("."), "", "it is a template"},
		"a name that is false": {testkit.Files{"a.yaml": account("no")}, paths("."), "", "needs quotes"},
		"a name to fill in":    {testkit.Files{"a.yaml": account("'{{ .x }}'")}, paths("."), "", "no cluster takes"},
		"UTF-16":               {testkit.Files{"a.yaml": "\xff\xfea\x00"}, paths("."), "", "not UTF-8"},
		"no apiVersion":        {testkit.Files{"a.yaml": a[len("apiVersion: v1"):]}, paths("."), "", "no apiVersion"},
		"a broken kustomization": {
			testkit.Files{"a.yaml": a, "kustomization.yaml": "patches: ["}, paths("."), "a", "patches are not known",
		},
		"two forms of one": {
			testkit.Files{"a.yaml": a, "b.yaml": a + "secrets: [{name: x}]"}, paths("."), "a", "differently, in b.yaml",
		},
	} {
		set := read(c.files, c.source)
		var names []string
		for _, o := range set.Objects {
			names = append(names, o.Name)
		}
		testkit.Equal(t, name, strings.Join(names, " "), c.objects)
		got := strings.Join(set.Problems(), "; ")
		if !strings.Contains(got, c.problem) || c.problem == "" && got != "" {
			t.Errorf("%s: the problems are %q, want %q", name, got, c.problem)
		}
	}
}

func TestAMissingBlobIsAProblem(t *testing.T) {
	objects := testkit.NewObjects()
	root := objects.Tree(testkit.Files{"a.yaml": account("a")})
	delete(objects.Content, objects.Add("blob", account("a")))
	testkit.Equal(t, "unreadable", len(NewReader(objects).Read(root, []Source{paths(".")}).Unreadable), 1)
}

func TestCompare(t *testing.T) {
	before := testkit.Files{"c/a.yaml": account("a"), "c/b.yaml": account("b")}
	for want, files := range map[string]testkit.Files{
		"no change since v1 []": {"c/moved.yaml": "# Licence.\n" + account("b") + "---\n" + account("a")},
		"1 added, 1 changed, 1 removed since v1 [changed a c/a.yaml added d c/d.yaml removed b c/b.yaml]": {
			"c/a.yaml": account("a") + "automountServiceAccountToken: false",
			"c/d.yaml": account("d"),
		},
		"they could not all be compared []": {"c/a.yaml": account("a"), "c/b.yaml": "x: ["},
		"2 removed since v1, and they could not all be compared [removed a c/a.yaml removed b c/b.yaml]": {
			"elsewhere/a.yaml": account("a"),
		},
	} {
		d := Compare("controller", "v1", read(before, paths("c")), read(files, paths("c")))
		var changes []any
		for _, change := range d.Changes {
			changes = append(changes, change.Status, change.Name, change.File)
		}
		testkit.Equal(t, "the difference", fmt.Sprintf("%s %v", d.Summary(), changes), want)
	}
	now := read(before, paths("c"))
	for want, earlier := range map[string]Set{
		"2 added since v1": read(testkit.Files{"README.md": ""}, paths("c")),
		"2 added since v1, and they could not all be compared": read(testkit.Files{"c/a.yaml": "x: ["}, paths("c")),
	} {
		testkit.Equal(t, "the summary", Compare("controller", "v1", earlier, now).Summary(), want)
	}
}
