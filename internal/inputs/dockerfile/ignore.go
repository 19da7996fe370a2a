package dockerfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
)

// maxPatterns bounds an ignore file, as each file is tried against each pattern.
const maxPatterns = 5000

// patterns is a list of .dockerignore patterns.
type patterns struct {
	text    string
	matcher *patternmatcher.PatternMatcher
	// exceptions are the patterns that start with "!", without it.
	exceptions []string
	// matched caches the answers of the matcher, which is slow, across commits.
	matched map[string]bool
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
	p := &patterns{text: strings.Join(lines, "\n"), matcher: matcher, matched: map[string]bool{}}
	for _, pattern := range matcher.Patterns() {
		if pattern.Exclusion() {
			p.exceptions = append(p.exceptions, pattern.String())
		}
	}
	return p, nil
}

// match reports whether a file is ignored. If the matcher fails, the file is not, as that is the safe answer.
func (p *patterns) match(name string) bool {
	if p.text == "" {
		return false
	}
	if submodule, ok := stage.Enclosing(name); ok {
		mayLetIn := func(exception string) bool { return stage.MayReachInto(exception, submodule) }
		return p.match(submodule) && !slices.ContainsFunc(p.exceptions, mayLetIn)
	}
	matched, known := p.matched[name]
	if !known {
		matched, _ = p.matcher.MatchesOrParentMatches(name)
		p.matched[name] = matched
	}
	return matched
}
