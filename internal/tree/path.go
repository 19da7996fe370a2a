package tree

import "strings"

// Join joins repository paths, in which the root is "".
func Join(dir, name string) string {
	if dir == "" || name == "" {
		return dir + name
	}
	return dir + "/" + name
}

// Rel returns path relative to dir, if it is dir or lies inside it.
func Rel(dir, path string) (string, bool) {
	rest, ok := strings.CutPrefix(path, dir)
	switch {
	case !ok:
		return "", false
	case dir == "" || rest == "":
		return rest, true
	case rest[0] == '/':
		return rest[1:], true
	}
	return "", false
}

// Parent returns the folder that holds a repository path.
func Parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }
