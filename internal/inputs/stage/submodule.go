package stage

import (
	"path"
	"strings"
)

// unseen is a name that git cannot store.
const unseen = "/\x00"

// Within returns a path that stands for every file in a submodule. Their names
// are not known, so a filter must keep it if it could keep any of them.
func Within(submodule string) string { return submodule + unseen }

// Enclosing returns the submodule of a path made by Within.
func Enclosing(name string) (submodule string, ok bool) {
	if name == unseen[1:] {
		return "", true
	}
	return strings.CutSuffix(name, unseen)
}

// MayReachInto reports whether a glob, in which ** spans folders, could match something in a folder.
func MayReachInto(glob, dir string) bool {
	for dir != "" {
		var pattern, name string
		pattern, glob, _ = strings.Cut(glob, "/")
		name, dir, _ = strings.Cut(dir, "/")
		if strings.Contains(pattern, "**") {
			return true
		}
		if matched, _ := path.Match(pattern, name); !matched {
			return false
		}
	}
	return true
}
