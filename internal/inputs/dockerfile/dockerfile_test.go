package dockerfile_test

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/inputs/dockerfile"
	"github.com/holdfast-release/holdfast/internal/inputs/stage/stagetest"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func read(t *testing.T, files testkit.Files, build dockerfile.Build) *dockerfile.Result {
	t.Helper()
	build.Dockerfile = "Dockerfile"
	result, err := dockerfile.NewReader().Read(stagetest.Snapshot(files), build, false)
	testkit.NoError(t, err)
	return result
}

var sources = testkit.Files{"a.md": "1", "app/b.md": "1", "app/c.go": "1", "amd64": "1"}

func TestIgnoreFiles(t *testing.T) {
	for _, c := range []struct {
		ignore testkit.Files
		want   string
	}{
		{testkit.Files{".dockerignore": "*.md"}, "amd64 app/b.md app/c.go"},
		{testkit.Files{".dockerignore": "**/*.md"}, "amd64 app/c.go"},
		{testkit.Files{".dockerignore": "# amd64\n/app/"}, "a.md amd64"},
		{testkit.Files{".dockerignore": "*\n!app/*.go"}, "app/c.go"},
		{testkit.Files{".dockerignore": "app", "Dockerfile.dockerignore": "a.md"}, "amd64 app/b.md app/c.go"},
		{testkit.Files{".dockerignore": "app\na.md", ".containerignore": "app\namd64"}, "a.md amd64"},
		// An exception for build results that are absent means that something outside makes them.
		{testkit.Files{".dockerignore": "*\n!amd64\n!dist/app"}, "a.md amd64 app/b.md app/c.go"},
	} {
		files := sources.With(c.ignore).With(testkit.Files{"Dockerfile": "FROM scratch\nCOPY . /\n"})
		result := read(t, files, dockerfile.Build{})
		testkit.Equal(t, c.ignore[".dockerignore"], stagetest.Claimed(&result.Counted, sources), c.want)
	}
}

func TestCopies(t *testing.T) {
	const builder = "FROM scratch AS b\nCOPY . /src\n"
	for text, want := range map[string]string{
		"FROM scratch\nCOPY app /":                                  "app/b.md app/c.go",
		"FROM scratch\nCOPY *.md go.su[m] /":                        "a.md",
		"FROM scratch\nCOPY --exclude=*.md app /":                   "app/c.go",
		"FROM scratch\nCOPY --parents **/*.md /":                    "a.md app/b.md",
		"FROM scratch\nADD https://x.test/a amd64 /":                "amd64",
		"FROM scratch\nARG TARGETARCH\nCOPY $TARGETARCH /":          "amd64",
		"ARG F=a.md\nFROM scratch\nARG F\nCOPY $F /":                "a.md",
		"FROM scratch\nENV F=a.md\nENV F=app G=$F\nCOPY $G /":       "a.md",
		"FROM scratch\nRUN --mount=source=app,target=/m cat /m/*go": "app/c.go",
		builder + "FROM scratch":                                    "",
		builder + "FROM b":                                          "a.md amd64 app/b.md app/c.go",
		builder + "FROM scratch\nCOPY --from=b /src/a.md /":         "a.md",
		builder + "FROM scratch\nCOPY --from=0 /src/app /":          "app/b.md app/c.go",
		"FROM scratch AS b\nONBUILD COPY a.md /\nFROM b":            "a.md",
	} {
		build := dockerfile.Build{Platforms: []string{"linux/amd64"}}
		result := read(t, sources.With(testkit.Files{"Dockerfile": text}), build)
		testkit.Equal(t, text, stagetest.Claimed(&result.Counted, sources), want)
	}
}

func TestWhyEveryFileCounts(t *testing.T) {
	for text, want := range map[string]string{
		"ARG A":                               "Dockerfile cannot be parsed (it has no FROM)",
		"COPY a b":                            "Dockerfile cannot be parsed (line 1: COPY comes before any FROM)",
		"FROM a\nCOPPY a b":                   "Dockerfile cannot be parsed (line 2: unknown instruction: COPPY)",
		"# syntax=x/y\nFROM a":                "Dockerfile cannot be parsed (it is written for the front end x/y)",
		"ARG A\nFROM $A":                      "the image's FROM is empty",
		"FROM a:onbuild":                      "the base image a:onbuild copies files by ONBUILD",
		"FROM a\nCOPY $A /":                   "the source … is only known at build time",
		"FROM a\nCOPY --from=other / /":       "--from=other names no stage, and may be another build context",
		"FROM a AS b\nCOPY --from=b /from /x": "the Dockerfile's stages form a loop",

		"FROM a\nCOPY out /": "the source out matches nothing in the build context, so it is built outside",
	} {
		result := read(t, sources.With(testkit.Files{"Dockerfile": text}), dockerfile.Build{})
		why, _ := result.Counted.Why("a.md")
		testkit.Equal(t, text, why, "every file counts, as "+want)
	}
}

func TestHousekeeping(t *testing.T) {
	files := testkit.Files{".github/ci.yml": "1", ".golangci.yml": "1", "app/OWNERS": "1", "app/.github/a": "1"}
	for steps, want := range map[string]string{
		"RUN make":                      "app/.github/a",
		"RUN lint -c .golangci.yml":     ".golangci.yml app/.github/a",
		"COPY .github /ci\nRUN make":    ".github/ci.yml app/.github/a",
		"RUN cat app/OWNERS > /out/own": "app/OWNERS",
	} {
		text := "FROM a AS b\nWORKDIR /src\nCOPY . .\n" + steps + "\nFROM scratch\nCOPY --from=b /out /\n"
		result := read(t, files.With(testkit.Files{"Dockerfile": text}), dockerfile.Build{})
		testkit.Equal(t, steps, stagetest.Claimed(&result.Counted, files), want)
	}
}

func TestIsStamp(t *testing.T) {
	for name, want := range map[string]bool{
		"COMMIT_SHA": true, "git_commit": true, "VCS_REF": true, "BUILD_DATE": true, "SOURCE_DATE_EPOCH": true,
		"GIT_TAG": false, "GIT_REF": false, "VERSION": false, "LIB_COMMIT": false,
	} {
		testkit.Equal(t, name, dockerfile.IsStamp(name), want)
	}
}

func TestWhichEditsChangeTheRecipe(t *testing.T) {
	const unused = "FROM a AS unused\nRUN make\n"
	const before = "ARG V=1\nFROM b:$V\nRUN echo hello\n"
	recipe := func(text string) string { return read(t, testkit.Files{"Dockerfile": text}, dockerfile.Build{}).Recipe }
	for after, want := range map[string]bool{
		"# Why.\nARG V=1\n\nfrom b:$V\nrun echo \\\nhello\n": false,
		"ARG V=1\n" + unused + "FROM b:$V\nRUN echo hello\n": false,
		"FROM b:1\nRUN echo hello\n":                         false,
		"ARG V=2\nFROM b:$V\nRUN echo hello\n":               true,
		"ARG V=1\nFROM b:$V\nRUN echo goodbye\n":             true,
		before + "USER 1000\n":                               true,
	} {
		testkit.Equal(t, after, recipe(after) != recipe(before), want)
	}
}

func TestTargets(t *testing.T) {
	const text = "FROM a AS first\nFROM b AS second\nCOPY --from=c:1 /x /x\n" +
		"FROM first AS last\nCOPY --from=second /x /\n"
	for _, c := range []struct {
		target  string
		bases   []string
		missing bool
	}{
		{"", []string{"a", "b", "c:1"}, false},
		{"first", []string{"a"}, false},
		{"SECOND", []string{"b", "c:1"}, false},
		{"absent", []string{"a", "b", "c:1"}, true},
	} {
		result := read(t, testkit.Files{"Dockerfile": text}, dockerfile.Build{Target: c.target})
		testkit.Equal(t, "bases of "+c.target, result.Bases, c.bases)
		testkit.Equal(t, c.target+" is missing", result.TargetMissing, c.missing)
	}
}
