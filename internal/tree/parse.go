package tree

import (
	"bytes"
	"errors"
	"strings"
)

var errMalformed = errors.New("the tree is malformed")

// parse reads a raw tree, in which each entry is "<octal mode> <name>\x00<20 bytes of id>".
func parse(raw []byte) ([]Entry, error) {
	entries := make([]Entry, 0, bytes.Count(raw, []byte{0}))
	for rest := string(raw); rest != ""; {
		head, tail, _ := strings.Cut(rest, "\x00")
		octal, name, _ := strings.Cut(head, " ")
		entry := Entry{Name: name, Mode: parseMode(octal)}
		if !isName(name) || !entry.Exists() || len(tail) < len(entry.ID) {
			return nil, errMalformed
		}
		copy(entry.ID[:], tail)
		rest = tail[len(entry.ID):]
		entries = append(entries, entry)
	}
	return entries, nil
}

// isName is false for a name that git refuses to check out, as it could lead out of its folder.
func isName(name string) bool {
	return name != "" && name != "." && name != ".." && strings.IndexByte(name, '/') < 0
}

// parseMode reduces a mode as git does: old trees hold ones such as 100664.
func parseMode(octal string) Mode {
	var mode Mode
	for _, digit := range []byte(octal) {
		mode = mode<<3 | Mode(digit-'0')
	}
	const permissions, ownerMayExecute = 0o7777, 0o100
	kind := mode &^ permissions
	switch {
	case kind == Dir || kind == Symlink || kind == Submodule:
		return kind
	case kind != Regular&^permissions:
		return 0
	case mode&ownerMayExecute != 0:
		return Executable
	}
	return Regular
}
