package tree

import (
	"fmt"
	"iter"
	"path"
	"slices"
)

// sight is a path that was looked up, and what else was done with it.
type sight struct {
	entry Entry
	// listings holds, for each listing of a folder, the names that it left out; nil leaves out none.
	listings []func(name string) bool
	read     bool
	// parsers were given the file. They may make the same of its next content.
	parsers []parser
}

// Snapshot is the files of one commit. A tree that cannot be read looks empty
// and is reported by Err, which the user of a Snapshot checks once at the end.
type Snapshot struct {
	store *Store
	seen  map[string]*sight
	// paths counts the entries of the folders that were listed.
	paths int
	err   error
}

// Snapshot returns the files under a root tree.
func (s *Store) Snapshot(root ID) *Snapshot {
	return &Snapshot{store: s, seen: map[string]*sight{"": {entry: Entry{Mode: Dir, ID: root}}}}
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
func (s *Snapshot) Lookup(name string) Entry { return s.look(name).entry }

func (s *Snapshot) look(name string) *sight {
	found, ok := s.seen[name]
	if ok {
		return found
	}
	found = new(sight)
	siblings, base := s.children(s.Lookup(Parent(name))), path.Base(name)
	if i := slices.IndexFunc(siblings, func(e Entry) bool { return e.Name == base }); i >= 0 {
		found.entry = siblings[i]
	}
	s.seen[name] = found
	return found
}

// note records the use of a file whose entry is already known.
func (s *Snapshot) note(name string, entry Entry) *sight {
	found, ok := s.seen[name]
	if !ok {
		found = &sight{entry: entry}
		s.seen[name] = found
	}
	return found
}

// List yields the entries of a folder, less those whose name skip accepts. Skip may be nil.
func (s *Snapshot) List(dir string, skip func(name string) bool) iter.Seq[Entry] {
	found := s.look(dir)
	entries := s.children(found.entry)
	if len(found.listings) == 0 {
		if s.paths += len(entries); s.paths > maxPaths || len(dir) > maxPath && len(entries) > 0 {
			s.err = ErrTooLarge
		}
	}
	found.listings = append(found.listings, skip)
	return func(yield func(Entry) bool) {
		for _, entry := range entries {
			if (skip == nil || !skip(entry.Name)) && !yield(entry) {
				return
			}
		}
	}
}

// Files yields everything but folders at or under a path.
func (s *Snapshot) Files(name string) iter.Seq2[string, Entry] {
	return func(yield func(string, Entry) bool) { s.walk(name, s.Lookup(name), yield) }
}

func (s *Snapshot) walk(name string, entry Entry, yield func(string, Entry) bool) bool {
	if entry.Mode != Dir {
		return !entry.Exists() || yield(name, entry)
	}
	s.note(name, entry)
	for child := range s.List(name, nil) {
		if !s.walk(Join(name, child.Name), child, yield) {
			return false
		}
	}
	return true
}

// Read returns the content of the file or link at a path.
func (s *Snapshot) Read(name string, entry Entry) ([]byte, error) {
	s.note(name, entry).read = true
	return s.blob(name, entry.ID)
}

func (s *Snapshot) blob(name string, id ID) ([]byte, error) {
	content, err := s.store.Blob(id)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return content, nil
}

// Saw reports whether a change alters anything that was looked at.
func (s *Snapshot) Saw(change Change) bool {
	if change.top == "" {
		file := s.seen[change.Path]
		return file != nil && (file.read || slices.ContainsFunc(file.parsers, func(p parser) bool { return p.notices(s, change) }))
	}
	dir := s.seen[Parent(change.top)]
	return s.seen[change.top] != nil ||
		dir != nil && slices.ContainsFunc(dir.listings, func(skip func(string) bool) bool { return skip == nil || !skip(path.Base(change.top)) })
}
