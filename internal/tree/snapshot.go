package tree

import (
	"fmt"
	"iter"
	"path"
	"slices"
)

type sight uint8

const (
	lookedUp sight = 1 << iota
	listed
	read
)

// Snapshot is the files of one commit. A tree that cannot be read looks empty
// and is reported by Err, which the user of a Snapshot checks once at the end.
type Snapshot struct {
	store   *Store
	entries map[string]Entry
	seen    map[string]sight
	// paths counts the entries of the folders that were listed.
	paths int
	err   error
}

// Snapshot returns the files under a root tree.
func (s *Store) Snapshot(root ID) *Snapshot {
	return &Snapshot{store: s, entries: map[string]Entry{"": {Mode: Dir, ID: root}}, seen: map[string]sight{}}
}

// Err returns the first failure to read a tree.
func (s *Snapshot) Err() error { return s.err }

func (s *Snapshot) children(dir Entry) []Entry {
	if dir.Mode != Dir || s.err != nil {
		return nil
	}
	var entries []Entry
	entries, s.err = s.store.Entries(dir.ID)
	return entries
}

// Lookup returns the entry at a path, without following links.
func (s *Snapshot) Lookup(name string) Entry {
	entry, ok := s.entries[name]
	if ok {
		return entry
	}
	siblings, base := s.children(s.Lookup(Parent(name))), path.Base(name)
	if i := slices.IndexFunc(siblings, func(e Entry) bool { return e.Name == base }); i >= 0 {
		entry = siblings[i]
	}
	s.entries[name] = entry
	s.seen[name] |= lookedUp
	return entry
}

// List returns the entries of a folder.
func (s *Snapshot) List(dir string) []Entry { return s.list(dir, s.Lookup(dir)) }

func (s *Snapshot) list(name string, dir Entry) []Entry {
	entries := s.children(dir)
	if s.seen[name]&listed == 0 {
		s.seen[name] |= listed
		if s.paths += len(entries); s.paths > maxPaths || len(name) > maxPath && dir.Exists() {
			s.err = ErrTooLarge
		}
	}
	return entries
}

// Files yields everything but folders at or under a path.
func (s *Snapshot) Files(name string) iter.Seq2[string, Entry] {
	return func(yield func(string, Entry) bool) { s.walk(name, s.Lookup(name), yield) }
}

func (s *Snapshot) walk(name string, entry Entry, yield func(string, Entry) bool) bool {
	if entry.Mode != Dir {
		return !entry.Exists() || yield(name, entry)
	}
	for _, child := range s.list(name, entry) {
		if !s.walk(Join(name, child.Name), child, yield) {
			return false
		}
	}
	return true
}

// Read returns the content of the file or link at a path.
func (s *Snapshot) Read(name string, entry Entry) ([]byte, error) {
	s.seen[name] |= read
	content, err := s.store.Blob(entry.ID)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return content, nil
}

// Saw reports whether a change touches anything that was looked at.
func (s *Snapshot) Saw(change Change) bool {
	if change.top == "" {
		return s.seen[change.Path]&read != 0
	}
	return s.seen[change.top] != 0 || s.seen[Parent(change.top)]&listed != 0
}

// Parsed caches what a parser makes of each blob.
type Parsed[T any] struct {
	parse   func([]byte) (T, error)
	results map[ID]parsed[T]
}

type parsed[T any] struct {
	value T
	err   error
}

// NewParsed returns an empty cache for a parser.
func NewParsed[T any](parse func([]byte) (T, error)) *Parsed[T] {
	return &Parsed[T]{parse: parse, results: map[ID]parsed[T]{}}
}

// Get returns the parsed file at a path. The value is shared and must not be modified.
func (p *Parsed[T]) Get(s *Snapshot, name string, entry Entry) (T, error) {
	result, ok := p.results[entry.ID]
	if ok {
		s.seen[name] |= read
	} else {
		content, err := s.Read(name, entry)
		if err != nil {
			return result.value, err
		}
		result.value, result.err = p.parse(content)
		p.results[entry.ID] = result
	}
	if result.err != nil {
		return result.value, &SyntaxError{Path: name, Err: result.err}
	}
	return result.value, nil
}

// SyntaxError is a file that was read but that its parser refused.
type SyntaxError struct {
	Path string
	Err  error
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s cannot be parsed (%v)", e.Path, e.Err) }
