package gitrepo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"github.com/holdfast-release/holdfast/internal/tree"
)

// objects reads a repository's object folders. go-git's own reader decodes every
// index whole before the first object, which costs more than most verdicts.
type objects struct {
	// dirs are the repository's own folder, then those that it borrows from.
	dirs     []string
	packs    []*pack
	unpacker *unpacker
}

func newObjects(dir string) *objects {
	return &objects{dirs: append([]string{dir}, alternates(dir, 0)...), unpacker: newUnpacker()}
}

// maxAlternateDepth is git's own limit.
const maxAlternateDepth = 5

func alternates(objects string, depth int) (dirs []string) {
	content, _ := os.ReadFile(filepath.Join(objects, "info", "alternates"))
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && depth < maxAlternateDepth {
			dirs = append(append(dirs, absolute(objects, line)), alternates(absolute(objects, line), depth+1)...)
		}
	}
	return dirs
}

// read returns an object; one that is absent is tree.ErrMissing.
func (s *objects) read(id plumbing.Hash) (rawObject, error) {
	o, err := s.packed(id)
	for _, dir := range s.dirs {
		if errors.Is(err, tree.ErrMissing) {
			o, err = loose(dir, id)
		}
	}
	if !errors.Is(err, tree.ErrMissing) {
		return o, err
	}
	// In a clone that is read in place, git may have packed the object since the last look.
	if err := s.openNewPacks(); err != nil {
		return rawObject{}, err
	}
	return s.packed(id)
}

func (s *objects) packed(id plumbing.Hash) (rawObject, error) {
	for _, p := range s.packs {
		offset, found, err := p.index.find(id)
		if err != nil {
			return rawObject{}, err
		}
		if found {
			return s.unpacker.unpack(place{p, offset}, 0)
		}
	}
	return rawObject{}, tree.ErrMissing
}

func loose(dir string, id plumbing.Hash) (rawObject, error) {
	file, err := os.Open(filepath.Join(dir, id.String()[:2], id.String()[2:]))
	if errors.Is(err, fs.ErrNotExist) {
		return rawObject{}, tree.ErrMissing
	}
	if err != nil {
		return rawObject{}, err
	}
	defer file.Close()
	reader, err := objfile.NewReader(file)
	if err != nil {
		return rawObject{}, err
	}
	defer reader.Close()
	kind, size, err := reader.Header()
	if err != nil {
		return rawObject{}, err
	}
	content, err := readExactly(reader, uint64(size))
	return rawObject{kind, content}, err
}

// listDir takes a folder that is absent for an empty one.
func listDir(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

func (s *objects) openNewPacks() error {
	for _, dir := range s.dirs {
		entries, err := listDir(filepath.Join(dir, "pack"))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			name, isPack := strings.CutSuffix(filepath.Join(dir, "pack", entry.Name()), ".pack")
			if !isPack || slices.ContainsFunc(s.packs, func(p *pack) bool { return p.file.Name() == name+".pack" }) {
				continue
			}
			// A pack with no index is being written or removed.
			if p, err := openPack(name); err == nil {
				s.packs = append(s.packs, p)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

func openPack(name string) (*pack, error) {
	indexFile, err := os.Open(name + ".idx")
	if err != nil {
		return nil, err
	}
	p := new(pack)
	if p.index, err = readPackIndex(indexFile); err == nil {
		p.file, err = os.Open(name + ".pack")
	}
	if err != nil {
		return nil, errors.Join(err, indexFile.Close())
	}
	return p, nil
}

// startingWith returns the ids of all objects that have a first byte.
func (s *objects) startingWith(first byte) (ids []plumbing.Hash, err error) {
	folder := plumbing.Hash{first}.String()[:2]
	for _, dir := range s.dirs {
		entries, err := listDir(filepath.Join(dir, folder))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			ids = append(ids, plumbing.NewHash(folder+entry.Name()))
		}
	}
	if err := s.openNewPacks(); err != nil {
		return nil, err
	}
	for _, p := range s.packs {
		b, err := p.index.bucket(first)
		if err != nil {
			return nil, err
		}
		for id := range slices.Chunk(b.ids, idSize) {
			ids = append(ids, plumbing.Hash(id))
		}
	}
	return ids, nil
}

func (s *objects) close() {
	for _, p := range s.packs {
		_, _ = p.file.Close(), p.index.file.Close() // They were only read.
	}
}
