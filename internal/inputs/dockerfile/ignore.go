package dockerfile

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// maxPatterns bounds an ignore file, as each file is tried against each pattern.
const maxPatterns = 5000

// patterns is a list of .dockerignore patterns.
type patterns struct {
	text    string
	matcher *patternmatcher.PatternMatcher
	// exceptions are the patterns that start with "!", without it.
	exceptions []string
	// answers spares the matcher, which is slow, the same question at each commit.
	answers map[string]bool
}

func parseIgnoreFile(content []byte) (*patterns, error) {
	lines, err := ignorefile.ReadAll(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return newPatterns(lines)
}

func newPatterns(lines []string) (*patterns, error) {
	if len(lines) > maxPatterns {
		return nil, fmt.Errorf("it has more than %d patterns", maxPatterns)
	}
	matcher, err := patternmatcher.New(lines)
	if err != nil {
		return nil, err
	}
	p := &patterns{text: strings.Join(lines, "\n"), matcher: matcher, answers: map[string]bool{}}
	for _, pattern := range matcher.Patterns() {
		if pattern.Exclusion() {
			p.exceptions = append(p.exceptions, pattern.String())
		}
	}
	return p, nil
}

// match is false for a pattern that fails, so that in doubt a file stays in.
func (p *patterns) match(name string) bool {
	if p.text == "" {
		return false
	}
	if submodule, ok := stage.Enclosing(name); ok {
		return p.match(submodule) && !slices.ContainsFunc(p.exceptions, func(exception string) bool { return stage.MayReachInto(exception, submodule) })
	}
	matched, known := p.answers[name]
	if !known {
		matched, _ = p.matcher.MatchesOrParentMatches(name)
		p.answers[name] = matched
	}
	return matched
}

// outputFolders are where builds usually leave their results.
var outputFolders = strings.Fields("bin dist build target out output _output release")

// openContext applies the ignore files to the build context.
func (a *analysis) openContext() error {
	dir := a.repository.Stat(path.Join("/", a.build.Context)).Path
	docker, source, err := a.ignoreFile(path.Join("/", a.build.Dockerfile)+".dockerignore", path.Join(dir, ".dockerignore"))
	if err != nil {
		return err
	}
	a.IgnoreFile = source
	// Buildah prefers its own ignore file, which Docker does not read. Either may build the image.
	buildah, source, err := a.ignoreFile(path.Join("/", a.build.Dockerfile)+".containerignore", path.Join(dir, ".containerignore"))
	if err != nil {
		return err
	}
	if source == "" {
		buildah = docker
	} else {
		a.Counted.File(source, "it decides what Buildah and Podman leave out")
	}
	root := strings.TrimPrefix(dir, "/")
	isIgnored := func(source string) bool {
		rel, inside := tree.Rel(root, source)
		return inside && docker.match(rel) && buildah.match(rel)
	}
	a.Idle.Rule("dropped by "+a.IgnoreFile, isIgnored)
	a.Idle.Rule("outside the build context", func(source string) bool {
		_, inside := tree.Rel(root, source)
		return !inside
	})
	a.context = &stage.FS{Tree: a.repository.Tree, Claims: &a.Counted}
	a.context.Place(stage.Placement{Source: root, At: "/", Keep: func(source string) bool { return !isIgnored(source) }})
	for _, exception := range slices.Concat(docker.exceptions, buildah.exceptions) {
		if first, _, _ := strings.Cut(exception, "/"); slices.Contains(outputFolders, first) && !a.context.Stat("/"+first).Exists() {
			a.awaited = exception
		}
	}
	return nil
}

// ignoreFile reads the first of the names that exists. With none, it ignores nothing.
func (a *analysis) ignoreFile(names ...string) (ignored *patterns, source string, err error) {
	for _, name := range names {
		if found := a.repository.Stat(name); found.Mode.IsFile() {
			if ignored, err = a.ignores.Get(a.repository.Tree, found.Source, found.Entry); err == nil {
				a.Rules += ignored.text
			}
			return ignored, found.Source, err
		}
	}
	return new(patterns), "", nil
}
