// Package inputs decides whether anything that reaches an image differs between
// two commits.
//
// Each side is reduced to a recipe and a rule that says which files count. The
// two trees are then compared by content, never by ancestry, and the verdict is
// "changed" if the recipes differ or a differing file counts on either side.
// That equals comparing fingerprints of the two sets of inputs, but it costs
// only as much as the difference, and there is no stored hash to go stale.
package inputs

import (
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/holdfast-release/holdfast/internal/inputs/dockerfile"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// Build is how an image is built. A published image's Build is stored with it.
type Build = dockerfile.Build

// NewBuild fills in Docker's defaults, and cleans the paths.
func NewBuild(build Build) (Build, error) {
	for _, name := range []string{build.Context, build.Dockerfile} {
		if name = path.Clean(name); name == ".." || strings.HasPrefix(name, "../") {
			return Build{}, fmt.Errorf("the path %q leaves the repository: write it from the repository's root", name)
		}
	}
	build.Context = strings.TrimPrefix(path.Join("/", build.Context), "/")
	if build.Dockerfile == "" {
		build.Dockerfile = tree.Join(build.Context, "Dockerfile")
	}
	build.Dockerfile = strings.TrimPrefix(path.Join("/", build.Dockerfile), "/")
	return build, nil
}

// Rules are the user's word on what counts. They apply to both sides alike.
type Rules struct {
	Include []string
	Exclude []string
	// Strict turns off the exemption for housekeeping.
	Strict bool
}

// CheckGlob reports a pattern that could never match as meant.
func CheckGlob(pattern string) error {
	if strings.HasPrefix(pattern, "!") {
		return fmt.Errorf("%q starts with \"!\": put exceptions under include, which wins over exclude", pattern)
	}
	if pattern == "" || !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("%q is not a glob: write one such as docs/** or **/*.md", pattern)
	}
	return nil
}

func cleanGlob(pattern string) string { return strings.TrimPrefix(path.Clean(pattern), "/") }

// matchingGlob returns the first pattern that matches a file or a folder above it.
func matchingGlob(patterns []string, name string) string {
	for _, pattern := range patterns {
		cleaned := cleanGlob(pattern)
		if cleaned == "." || doublestar.MatchUnvalidated(cleaned, name) || doublestar.MatchUnvalidated(cleaned+"/**", name) {
			return pattern
		}
	}
	return ""
}

// Side is one end of a comparison.
type Side struct {
	Tree  tree.ID
	Build Build
}

// Judge compares commits of one repository. It is not safe across goroutines.
type Judge struct {
	store  *tree.Store
	reader *dockerfile.Reader
	rules  Rules
	// last is the newer side of the last comparison, with which a replay's next one starts.
	last analysed
}

type analysed struct {
	Side
	*dockerfile.Result
	snapshot *tree.Snapshot
}

// NewJudge returns a Judge of the trees in objects.
func NewJudge(objects tree.Objects, rules Rules) *Judge {
	return &Judge{store: tree.NewStore(objects), reader: dockerfile.NewReader(), rules: rules}
}

func (j *Judge) analyse(side Side) (analysed, error) {
	if j.last.Result != nil && reflect.DeepEqual(j.last.Side, side) {
		return j.last, nil
	}
	snapshot := j.store.Snapshot(side.Tree)
	result, err := j.reader.Read(snapshot, side.Build, j.rules.Strict)
	return analysed{Side: side, Result: result, snapshot: snapshot}, err
}

// advance analyses the newer side, or keeps the older analysis if no change touches what it saw.
func (j *Judge) advance(from analysed, to Side, changes []tree.Change) (analysed, error) {
	if reflect.DeepEqual(from.Build, to.Build) && !slices.ContainsFunc(changes, from.snapshot.Saw) {
		from.Side = to
		return from, nil
	}
	return j.analyse(to)
}

// Bases returns the outside images that the used stages start from or copy from.
func (j *Judge) Bases(side Side) ([]string, error) {
	a, err := j.analyse(side)
	if err != nil {
		return nil, err
	}
	return a.Bases, nil
}

// settingsThatDiffer names the build settings that would make another image.
func settingsThatDiffer(a, b Build) []string {
	args := func(build Build) map[string]string {
		kept := maps.Clone(build.Args)
		maps.DeleteFunc(kept, func(name, _ string) bool { return dockerfile.IsStamp(name) })
		return kept
	}
	sorted := func(list []string) []string { return slices.Sorted(slices.Values(list)) }
	var names []string
	for name, same := range map[string]bool{
		"context":     a.Context == b.Context,
		"target":      a.Target == b.Target,
		"arguments":   maps.Equal(args(a), args(b)),
		"platforms":   slices.Equal(sorted(a.Platforms), sorted(b.Platforms)),
		"Go packages": slices.Equal(sorted(a.Go), sorted(b.Go)),
	} {
		if !same {
			names = append(names, name)
		}
	}
	return sorted(names)
}
