package gitrepo

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"github.com/holdfast-release/holdfast/internal/gitrepo/pack"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// objects reads a repository's objects, whether they are packed or loose.
type objects struct {
	// dirs are the repository's own object folder, and then its alternates.
	dirs  []string
	packs *pack.Set
}

func newObjects(dir string) *objects {
	dirs := append([]string{dir}, alternates(dir, 0)...)
	return &objects{dirs: dirs, packs: pack.NewSet()}
}

// maxAlternateDepth is git's own limit.
const maxAlternateDepth = 5

// alternates returns the object folders that one borrows from, as after "git clone --reference".
func alternates(dir string, depth int) []string {
	if depth >= maxAlternateDepth {
		return nil
	}
	content, _ := os.ReadFile(filepath.Join(dir, "info", "alternates")) // Most repositories have no such file.
	var dirs []string
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		alternate := absolute(dir, line)
		dirs = append(dirs, alternate)
		dirs = append(dirs, alternates(alternate, depth+1)...)
	}
	return dirs
}

// read returns an object; one that is absent is tree.ErrMissing.
func (s *objects) read(id plumbing.Hash) (pack.Object, error) {
	object, found, err := s.packs.Read(id)
	if found || err != nil {
		return object, err
	}
	for _, dir := range s.dirs {
		object, err := readLoose(dir, id)
		if !errors.Is(err, fs.ErrNotExist) {
			return object, err
		}
	}
	// Packs are opened only now, as git may repack a local clone at any time.
	if err := s.openNewPacks(); err != nil {
		return pack.Object{}, err
	}
	object, found, err = s.packs.Read(id)
	if found || err != nil {
		return object, err
	}
	return pack.Object{}, tree.ErrMissing
}

func readLoose(dir string, id plumbing.Hash) (pack.Object, error) {
	name := id.String()
	file, err := os.Open(filepath.Join(dir, name[:2], name[2:]))
	if err != nil {
		return pack.Object{}, err
	}
	defer file.Close()
	reader, err := objfile.NewReader(file)
	if err != nil {
		return pack.Object{}, err
	}
	defer reader.Close()
	kind, size, err := reader.Header()
	if err != nil {
		return pack.Object{}, err
	}
	content, err := pack.ReadExactly(reader, uint64(size))
	return pack.Object{Kind: kind, Content: content}, err
}

func (s *objects) openNewPacks() error {
	for _, dir := range s.dirs {
		if err := s.packs.AddDir(filepath.Join(dir, "pack")); err != nil {
			return err
		}
	}
	return nil
}

// startingWith returns the ids of all objects that start with a byte.
func (s *objects) startingWith(first byte) ([]plumbing.Hash, error) {
	var loose []plumbing.Hash
	folder := hex.EncodeToString([]byte{first})
	for _, dir := range s.dirs {
		entries, err := os.ReadDir(filepath.Join(dir, folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			loose = append(loose, plumbing.NewHash(folder+entry.Name()))
		}
	}
	if err := s.openNewPacks(); err != nil {
		return nil, err
	}
	packed, err := s.packs.StartingWith(first)
	if err != nil {
		return nil, err
	}
	return append(loose, packed...), nil
}

func (s *objects) close() { s.packs.Close() }
