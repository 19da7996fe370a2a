package stage_test

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
	"github.com/holdfast-release/holdfast/internal/inputs/stage/stagetest"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

var files = testkit.Files{
	"a.txt":      "1",
	"b.md":       "2",
	"bin/amd64":  "3",
	"conf/c.txt": "4",
	"conf/up":    testkit.Symlink + "../b.md",
	"link":       testkit.Symlink + "bin",
	"loop":       testkit.Symlink + "loop",
	"sub":        testkit.Submodule + strings.Repeat("1", 40),
}

func TestReadNamed(t *testing.T) {
	const everything = "a.txt b.md bin/amd64 conf/c.txt conf/up link loop sub"
	for _, c := range []struct{ name, want string }{
		{"/src/a.txt", "a.txt"},
		{"/src/absent", ""},
		{"/srcs/a.txt", ""},
		{"/src/*.md", "b.md"},
		{"/src/conf", "b.md conf/c.txt conf/up"},
		{"/src/link/amd64", "bin/amd64 link"},
		{"/src/sub/deep/file", "sub"},
		{"/src/bin/" + stage.Word("ARCH"), "bin/amd64"},
		{"/src/bin/" + stage.Text("ANY"), everything},
		{"/" + stage.Text("HOME") + "/x", everything},
		{"/etc/" + stage.Text("ANY"), ""},
	} {
		fs := stagetest.New(files)
		fs.ReadNamed(c.name, "read")
		testkit.Equal(t, stage.Show(c.name), stagetest.Claimed(fs.Claims, files), c.want)
	}
}

func TestReadPathsIn(t *testing.T) {
	for text, want := range map[string]string{
		"-L./bin -I/src/a.txt":      "a.txt bin/amd64",
		"/usr/lib:/src/bin":         "bin/amd64",
		`key="b.md",@a.txt`:         "a.txt b.md",
		"-O2 " + stage.Text("MORE"): "",
	} {
		command := stagetest.Command(files, "cc")
		command.ReadPathsIn(text, "named")
		testkit.Equal(t, text, stagetest.Claimed(command.FS.Claims, files), want)
	}
}

func TestStatAndListSeeTheNewestPlacement(t *testing.T) {
	fs := stagetest.New(files)
	fs.Place(stage.Placement{Source: "b.md", At: "/src/conf/c.txt", Keep: func(string) bool { return true }})
	allButLink := func(source string) bool { return source != "conf/up" }
	fs.Place(stage.Placement{Source: "conf", At: "/etc/app", Keep: allButLink})
	for name, want := range map[string]string{
		"/src/conf/c.txt": "b.md",
		"/src/link/amd64": "bin/amd64",
		"/src/loop":       "",
		"/etc/app/c.txt":  "conf/c.txt",
		"/etc/app/up":     "",
	} {
		testkit.Equal(t, name, fs.Stat(name).Source, want)
	}
	for dir, want := range map[string][]string{
		"/":         {"etc=", "src="},
		"/etc":      {"app=conf"},
		"/etc/app":  {"c.txt=conf/c.txt"},
		"/src/conf": {"c.txt=b.md", "up=conf/up"},
	} {
		var got []string
		for _, file := range fs.List(dir) {
			got = append(got, file.Name+"="+file.Source)
		}
		testkit.Equal(t, dir, got, want)
	}
}

func TestOverwritten(t *testing.T) {
	for _, c := range []struct {
		written, name string
		want          bool
	}{
		{"/src/gen", "/src/gen", true},
		{"/src/gen", "/src/gen/a.go", true},
		{"/src/gen", "/src/generic", false},
		{"/src/gen/a.go", "/src/gen", false},
		{"/src/*", "/src/gen/a.go", true},
		{"/src/*.txt", "/src/go.mod", false},
		{"/src/*/a.go", "/src/gen", false},
	} {
		fs := new(stage.FS)
		fs.Write(c.written)
		testkit.Equal(t, c.name+" after "+c.written, fs.Overwritten(c.name), c.want)
	}
}

func TestIsOutput(t *testing.T) {
	unknown := "/" + stage.Text("WORKDIR")
	for _, c := range []struct {
		output, name string
		want         bool
	}{
		{"/out/app", "/out/app", true},
		{"/out/app", "/src/out/app", false},
		{unknown + "/app", "/src/app", true},
		{unknown + "/app", "/src/myapp", false},
		{unknown, unknown, true},
		{unknown, "/app", false},
	} {
		fs := new(stage.FS)
		fs.Output(c.output)
		testkit.Equal(t, stage.Show(c.name+" after "+c.output), fs.IsOutput(c.name), c.want)
	}
}

func TestMayReachInto(t *testing.T) {
	for glob, want := range map[string]bool{
		"third_party/lib/*.h": true,
		"third_party":         false,
		"*/lib/a":             true,
		"**/*.h":              true,
		"third_party/other/a": false,
	} {
		testkit.Equal(t, glob, stage.MayReachInto(glob, "third_party/lib"), want)
	}
}

func TestAFileKeepsItsFirstReason(t *testing.T) {
	var claims stage.Claims
	claims.Rule("first rule", func(name string) bool { return name < "c" })
	claims.Rule("second rule", func(name string) bool { return name < "d" })
	claims.File("a", "first by name")
	claims.File("a", "second by name")
	for name, want := range map[string]string{"a": "first by name", "b": "first rule", "c": "second rule", "d": ""} {
		why, claimed := claims.Why(name)
		testkit.Equal(t, name, why, want)
		testkit.Equal(t, name+" is claimed", claimed, want != "")
	}
}

func TestBudget(t *testing.T) {
	var budget stage.Budget
	largest := strings.Repeat("x", 32<<10)
	testkit.Equal(t, "too long", stage.Show(new(stage.Budget).Spend("A", largest+"x")), "…")
	for range 512 {
		testkit.Equal(t, "within the budget", len(budget.Spend("A", largest)), 32<<10)
	}
	testkit.Equal(t, "past the budget", stage.Show(budget.Spend("A", "x")), "…")
}
