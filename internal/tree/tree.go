// Package tree reads and compares git trees, given only a source of raw objects.
//
// A Store caches parsed trees by id. A Snapshot is one commit's files; it
// remembers what was looked at, so that a result computed from it can be
// carried to the next commit when no change touches what it saw.
package tree

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

// ID is a git object id.
type ID [20]byte

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Mode is a git file mode. The zero Mode means that there is no entry.
type Mode uint32

// The modes that git stores.
const (
	Dir        Mode = 0o040000
	Regular    Mode = 0o100644
	Executable Mode = 0o100755
	Symlink    Mode = 0o120000
	Submodule  Mode = 0o160000
)

// IsFile reports whether the mode is that of an ordinary file.
func (m Mode) IsFile() bool { return m == Regular || m == Executable }

// Entry is one name in a tree.
type Entry struct {
	Name string
	Mode Mode
	ID   ID
}

// Exists is false for the zero Entry.
func (e Entry) Exists() bool { return e.Mode != 0 }

// ErrMissing marks an object that the repository names but does not hold, as in a partial clone.
var ErrMissing = errors.New("the object is missing from this clone")

// Objects is a source of raw git objects. Callers do not modify what it returns.
type Objects interface {
	Object(ID) ([]byte, error)
}

// maxCachedEntries bounds a Store's cache at about 25 MB.
const maxCachedEntries = 250_000

// Store reads trees and blobs. It is not safe across goroutines.
type Store struct {
	objects Objects
	trees   map[ID][]Entry
	cached  int
}

// NewStore returns a Store that reads from objects.
func NewStore(objects Objects) *Store {
	return &Store{objects: objects, trees: map[ID][]Entry{}}
}

// Blob returns a file's content.
func (s *Store) Blob(id ID) ([]byte, error) { return s.objects.Object(id) }

// Entries returns a tree's entries in git's order. The zero ID is the empty tree.
func (s *Store) Entries(id ID) ([]Entry, error) {
	if entries, ok := s.trees[id]; ok || id == (ID{}) {
		return entries, nil
	}
	raw, err := s.objects.Object(id)
	if err != nil {
		return nil, fmt.Errorf("reading tree %s: %w", id, err)
	}
	entries, err := parse(raw)
	if err != nil {
		return nil, fmt.Errorf("reading tree %s: %w", id, err)
	}
	if s.cached += len(entries); s.cached > maxCachedEntries {
		clear(s.trees)
		s.cached = len(entries)
	}
	s.trees[id] = entries
	return entries, nil
}

// A few small trees that name one another can stand for billions of paths, or for endless nesting.
const (
	maxPaths = 1_000_000
	// maxPath is Linux's limit, so no deeper file could be checked out.
	maxPath = 4096
)

// ErrTooLarge refuses a tree that no real repository has.
var ErrTooLarge = fmt.Errorf("the commit has more than %d paths to look at, or a path longer than %d bytes", maxPaths, maxPath)

var errMalformed = errors.New("the tree is malformed")

func parse(raw []byte) ([]Entry, error) {
	entries := make([]Entry, 0, bytes.Count(raw, []byte{0}))
	for rest := string(raw); rest != ""; {
		head, tail, _ := strings.Cut(rest, "\x00")
		octal, name, _ := strings.Cut(head, " ")
		entry := Entry{Name: name, Mode: parseMode(octal)}
		if !isName(name) || !entry.Exists() || len(tail) < len(entry.ID) {
			return nil, errMalformed
		}
		rest = tail[copy(entry.ID[:], tail):]
		entries = append(entries, entry)
	}
	return entries, nil
}

// isName is false for what git refuses to check out, and what would lead a path astray.
func isName(name string) bool {
	return name != "" && name != "." && name != ".." && strings.IndexByte(name, '/') < 0
}

// parseMode reduces a mode as git does: old trees hold ones such as 100664.
func parseMode(octal string) Mode {
	var mode Mode
	for _, digit := range []byte(octal) {
		mode = mode<<3 | Mode(digit-'0')
	}
	switch kind := mode &^ 0o7777; {
	case kind == Dir || kind == Symlink || kind == Submodule:
		return kind
	case kind != Regular&^0o7777:
		return 0
	case mode&0o100 != 0:
		return Executable
	}
	return Regular
}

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
