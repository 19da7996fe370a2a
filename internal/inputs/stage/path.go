package stage

import (
	"path"
	"strings"
)

// IsGlob reports whether a path holds wildcards.
func IsGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

// Abs resolves a path against a working folder. A path that starts with unknown
// text, such as $HOME/app, is taken to be absolute.
func Abs(dir, name string) string {
	if path.IsAbs(name) || strings.IndexFunc(name, isText) == 0 {
		return path.Join("/", name)
	}
	return path.Join(dir, name)
}

// rel returns name relative to dir, if it is dir or lies inside it.
func rel(dir, name string) (string, bool) {
	if dir == "/" {
		return name[1:], true
	}
	rest, ok := strings.CutPrefix(name, dir)
	if !ok || rest != "" && rest[0] != '/' {
		return "", false
	}
	return strings.TrimPrefix(rest, "/"), true
}

// mayOverlap reports whether two paths first differ where one is unknown, or at a wildcard that may match an unknown
// part.
func mayOverlap(a, b string) bool {
	as := []rune(a + "/")
	bs := []rune(b + "/")
	for i := range min(len(as), len(bs)) {
		if as[i] == bs[i] {
			continue
		}
		if isSymbol(as[i]) || isSymbol(bs[i]) {
			return true
		}
		return IsGlob(string(as[i])) && IsSymbolic(string(bs[i:]))
	}
	return false
}

// mayNest reports whether one of two paths may be, or lie inside, the other. The first may hold wildcards.
func mayNest(pattern, name string) bool {
	if pattern == "/" {
		return true
	}
	if IsSymbolic(pattern+name) && mayOverlap(pattern, name) {
		return true
	}
	patterns := strings.Split(pattern, "/")
	names := strings.Split(name, "/")
	for i := range min(len(patterns), len(names)) {
		glob, _ := Pattern(patterns[i])
		matched, _ := path.Match(glob, names[i])
		if !matched && patterns[i] != names[i] {
			return false
		}
	}
	return true
}

// IsPlaceholder reports whether a file only keeps its folder in git, for a build to fill.
func IsPlaceholder(name string) bool {
	return name == ".gitkeep" || name == ".keep" || name == ".gitignore"
}
