package stage

import (
	"hash/crc32"
	"path"
	"strings"
)

// A value that only the real build knows, such as a variable of the base image,
// is carried through expansion as one private-use rune. The same name gives the
// same rune, so two paths under $GOPATH can still be compared.
const (
	firstWordSymbol = 0xF0000
	firstTextSymbol = 0x100000
	symbolsPerClass = 0xFFFE
)

// Text stands for any text, slashes included.
func Text(name string) string { return symbol(firstTextSymbol, name) }

// Word stands for text within one path element, such as an architecture.
func Word(name string) string { return symbol(firstWordSymbol, name) }

func symbol(first rune, name string) string {
	return string(first + rune(crc32.ChecksumIEEE([]byte(name))%symbolsPerClass))
}

func isSymbol(r rune) bool { return r >= firstWordSymbol }
func isText(r rune) bool   { return r >= firstTextSymbol }

// IsSymbolic reports whether part of a value is unknown.
func IsSymbolic(value string) bool { return strings.ContainsFunc(value, isSymbol) }

// Pattern turns a path with unknown words into a glob. It fails where the
// unknown part could span folders.
func Pattern(value string) (string, bool) {
	return replaceSymbols(value, '*'), !strings.ContainsFunc(value, isText)
}

// Show makes a value fit to print.
func Show(value string) string { return replaceSymbols(value, '…') }

func replaceSymbols(value string, with rune) string {
	return strings.Map(func(r rune) rune {
		if isSymbol(r) {
			return with
		}
		return r
	}, value)
}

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

// mayOverlap reports whether two paths first differ where one is unknown, or at a wildcard that may match an unknown part.
func mayOverlap(a, b string) bool {
	as, bs := []rune(a+"/"), []rune(b+"/")
	for i := range min(len(as), len(bs)) {
		if as[i] != bs[i] {
			return isSymbol(as[i]) || isSymbol(bs[i]) || IsGlob(string(as[i])) && IsSymbolic(string(bs[i:]))
		}
	}
	return false
}

// mayNest reports whether one of two paths may be, or lie inside, the other. The first may hold wildcards.
func mayNest(pattern, name string) bool {
	if IsSymbolic(pattern+name) && mayOverlap(pattern, name) {
		return true
	}
	patterns, names := strings.Split(pattern, "/"), strings.Split(name, "/")
	for i := range min(len(patterns), len(names)) {
		glob, _ := Pattern(patterns[i])
		if matched, _ := path.Match(glob, names[i]); !matched && patterns[i] != names[i] && pattern != "/" {
			return false
		}
	}
	return true
}
