package plan

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// StartsOnTag reports whether pushing a tag starts a GitHub workflow.
func StartsOnTag(workflow, tag string) bool {
	file, err := yamledit.Parse(workflow)
	if err != nil || len(file.Documents()) == 0 {
		return false
	}
	on := file.Documents()[0].Get("on")
	unfiltered := texts(on)
	push := on.Get("push")
	switch {
	case on.Get("create") != nil, slices.Contains(unfiltered, "create"), slices.Contains(unfiltered, "push"):
		return true
	case push.Get("tags") != nil:
		return matchesFilter(texts(push.Get("tags")), tag)
	case push.Get("tags-ignore") != nil:
		return !matchesFilter(texts(push.Get("tags-ignore")), tag)
	}
	// A push event that filters only branches does not run for tags.
	return push != nil && push.Get("branches") == nil && push.Get("branches-ignore") == nil
}

// texts reads a string or a list of strings.
func texts(v *yamledit.Value) []string {
	list := []string{v.Text()}
	for key, item := range v.Children() {
		if key == "" {
			list = append(list, item.Text())
		}
	}
	return list
}

// matchesFilter lets the last matching pattern decide, as GitHub does. Its "+" is read as "*", which matches more.
func matchesFilter(patterns []string, tag string) (matches bool) {
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if doublestar.MatchUnvalidated(strings.ReplaceAll(pattern, "+", "*"), tag) {
			matches = !negated
		}
	}
	return matches
}
