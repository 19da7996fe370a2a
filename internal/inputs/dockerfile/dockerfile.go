// Package dockerfile follows a repository's files through the stages of a
// Dockerfile, and says which of them can reach the image.
//
// A file counts if it lands in the final stage, or if a step reads it. A step
// that is understood reads its toolchain's inputs; any other step reads all that
// its stage holds, but for housekeeping. Nothing is ever executed.
package dockerfile

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs/golang"
	"github.com/holdfast-release/holdfast/internal/inputs/maven"
	"github.com/holdfast-release/holdfast/internal/inputs/stage"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// None is the Dockerfile of an image that is made without one.
const None = "none"

// Build is how an image is built. Paths are from the repository's root.
type Build struct {
	Dockerfile string            `json:"dockerfile"`
	Context    string            `json:"context"`
	Target     string            `json:"target,omitempty"`
	Args       map[string]string `json:"args,omitempty"`
	Platforms  []string          `json:"platforms,omitempty"`
	// Go names the packages that are compiled outside the Dockerfile, from the context.
	Go []string `json:"go,omitempty"`
}

// Widening is a place where the analysis was blind and took more files.
type Widening struct {
	Why        string
	Suggestion string
}

// Result is what can reach the image at one commit.
type Result struct {
	// Recipe is the used part of the Dockerfile, in a canonical form.
	Recipe string
	// Rules differs between two results when a file that did not change may count in only one.
	Rules string
	// Dockerfile and IgnoreFile are the repository paths of the files that were read.
	Dockerfile, IgnoreFile string

	Counted stage.Claims
	// Assumed is the housekeeping that a blind step is taken not to read.
	Assumed stage.Claims
	// Idle explains files that do not count.
	Idle stage.Claims

	Widenings []Widening
	Notices   []string
	// Bases are the outside images of every used stage.
	Bases []string
}

// Reader analyses builds, and caches parsed files between them. It is not safe across goroutines.
type Reader struct {
	files   *tree.Parsed[*file]
	ignores *tree.Parsed[*patterns]
	golang  *golang.Toolchain
	maven   *maven.Toolchain
}

// NewReader returns a Reader with empty caches.
func NewReader() *Reader {
	return &Reader{files: tree.NewParsed(parse), ignores: tree.NewParsed(parseIgnoreFile), golang: golang.New(), maven: maven.New()}
}

// analysis is one Read.
type analysis struct {
	*Reader
	*Result
	build  Build
	strict bool

	repository, context *stage.FS
	// awaited is an exception of the ignore file for build results that the repository lacks.
	awaited string
	budget  stage.Budget
	err     error
}

// Read analyses a build at a commit. With strict, housekeeping gets no exemption.
func (r *Reader) Read(snapshot *tree.Snapshot, build Build, strict bool) (*Result, error) {
	a := &analysis{Reader: r, Result: new(Result), build: build, strict: strict}
	a.repository = &stage.FS{Tree: snapshot, Claims: &a.Counted}
	a.repository.Place(stage.Placement{At: "/", Keep: func(string) bool { return true }})
	if len(build.Go) > 0 {
		a.readGo()
	}
	if build.Dockerfile != None {
		a.readDockerfile()
	} else if len(build.Go) == 0 {
		a.builtOutside("the image is built without a Dockerfile")
	}
	slices.Sort(a.Bases)
	a.Bases = slices.Compact(a.Bases)
	return a.Result, errors.Join(a.err, snapshot.Err())
}

func (a *analysis) readGo() {
	command := stage.Command{FS: a.repository, Dir: path.Join("/", a.build.Context)}
	if reason := a.blindness(a.golang.Packages(command, a.build.Go)); reason != "" {
		a.widen(reason, "check that build.go names packages from the build's context")
	}
	if !a.repository.Stat(command.Path(".ko.yaml")).Exists() {
		a.repository.Read(command.Path("Makefile"), "it may set the flags of the Go build")
	}
	a.Idle.Rule("not read by the build of "+strings.Join(a.build.Go, ", "), func(string) bool { return a.Dockerfile == "" })
}

func (a *analysis) readDockerfile() {
	found := a.repository.Stat(path.Join("/", a.build.Dockerfile))
	if !found.Mode.IsFile() {
		if len(a.build.Go) == 0 {
			a.widen("there is no "+a.build.Dockerfile, "set build.dockerfile, or build.go if ko or a Makefile builds the image")
		}
		return
	}
	parsed, err := a.files.Get(a.repository.Tree, found.Source, found.Entry)
	if err == nil {
		err = a.openContext()
	}
	if syntax, ok := errors.AsType[*tree.SyntaxError](err); ok {
		a.widen(syntax.Error(), "mend the file, or list what does not reach the image under exclude")
		return
	}
	if a.err = errors.Join(a.err, err); err != nil {
		return
	}
	a.Dockerfile, a.Recipe = found.Source, parsed.directives+"\n"
	platforms := a.build.Platforms
	if len(platforms) == 0 {
		platforms = []string{""}
	}
	for _, platform := range slices.Sorted(slices.Values(platforms)) {
		newWalk(a, parsed, platform).run()
	}
}

// blindness sorts a toolchain's error: it returns why the step cannot be
// followed, and keeps a failure to read the repository as an error.
func (a *analysis) blindness(err error) string {
	blind, isBlind := errors.AsType[*stage.Blind](err)
	_, isSyntax := errors.AsType[*tree.SyntaxError](err)
	switch {
	case err == nil:
		return ""
	case isBlind && blind.InBase:
		a.builtFromRepository("a build step finds no go.mod, so its base image may hold one")
	case !isBlind && !isSyntax && !errors.Is(err, tree.ErrMissing):
		a.err = errors.Join(a.err, err)
	}
	return err.Error()
}

// builtOutside widens, unless build.go says what is built outside.
func (a *analysis) builtOutside(because string) {
	if len(a.build.Go) == 0 {
		a.widen(because, "name what is built outside with build.go, or list what does not reach the image under exclude")
	}
}

// widen makes every file count, whatever the ignore file says.
func (a *analysis) widen(because, suggestion string) {
	why := fmt.Sprintf("every file counts, as %s", stage.Show(because))
	if slices.Contains(a.Widenings, Widening{Why: why, Suggestion: suggestion}) {
		return
	}
	a.Rules += "\nwidened"
	a.Widenings = append(a.Widenings, Widening{Why: why, Suggestion: suggestion})
	a.readBlindly(a.repository.Placements()[0], why, "")
}

// builtFromRepository serves a builder image that was itself made from this repository.
func (a *analysis) builtFromRepository(because string) {
	why := "dependency files and other Dockerfiles count, as " + because
	a.Widenings = append(a.Widenings, Widening{Why: why, Suggestion: "give the builder image's name in build.args, and list what it holds under include"})
	a.Counted.Rule(why, func(source string) bool {
		return source != a.Dockerfile && (isDependencyFile(source) || isDockerfile(source))
	})
}

// readBlindly counts all of a placement but the housekeeping that neither it nor the step's text names.
func (a *analysis) readBlindly(p stage.Placement, why, stepText string) {
	exempt := func(source string) bool {
		chore := housekeeping(a.build.Context, source)
		if source == a.Dockerfile || source == a.IgnoreFile {
			chore = source
		}
		_, copiedByName := tree.Rel(chore, p.Source)
		return !a.strict && chore != "" && !copiedByName && !strings.Contains(stepText, path.Base(chore))
	}
	a.Counted.Rule(why, func(source string) bool { return p.Holds(source) && !exempt(source) })
	a.Assumed.Rule("housekeeping, which the build is assumed not to read", p.Holds)
}
