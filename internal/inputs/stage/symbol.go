package stage

import (
	"hash/crc32"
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

// Text returns the symbol for an unknown value that may be any text, slashes included.
func Text(name string) string { return symbol(firstTextSymbol, name) }

// Word returns the symbol for an unknown value within one path element, such as an architecture.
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

// Show makes a value fit to print, with "…" for each unknown part.
func Show(value string) string { return replaceSymbols(value, '…') }

func replaceSymbols(value string, with rune) string {
	return strings.Map(func(r rune) rune {
		if isSymbol(r) {
			return with
		}
		return r
	}, value)
}
