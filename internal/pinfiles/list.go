package pinfiles

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/holdfast-release/holdfast/internal/consumer"
)

// listed is a file to pin.
type listed struct {
	path string
	// isFound is set if only its folder was named.
	isFound bool
}

// lister lists each file once, however many paths lead to it.
type lister struct {
	Request
	files   []listed
	skipped []Skipped
	links   []string
	// seen has the files by their real paths.
	seen map[string]bool
}

func list(request Request) ([]listed, []Skipped, error) {
	for _, glob := range request.Exclude {
		if !doublestar.ValidatePattern(glob) {
			return nil, nil, fmt.Errorf("%q is not a glob", glob)
		}
	}
	l := &lister{Request: request, skipped: []Skipped{}, seen: map[string]bool{}}
	var folders []string
	for _, path := range request.Paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, nil, err
		}
		if info.IsDir() {
			folders = append(folders, path)
		} else {
			l.add(listed{path: path})
		}
	}
	l.seen[realPath(request.Config)] = true
	for _, folder := range folders {
		if err := l.walk(folder); err != nil {
			return nil, nil, err
		}
	}
	for _, link := range l.links {
		if !l.seen[realPath(link)] {
			l.skipped = append(l.skipped, Skipped{link, "it is a link, which is followed only if it is named"})
		}
	}
	return l.files, l.skipped, nil
}

// realPath returns "" for a path that leads nowhere.
func realPath(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return resolved
}

func (l *lister) add(file listed) {
	if resolved := realPath(file.path); !l.seen[resolved] || resolved == "" {
		l.seen[resolved] = true
		l.files = append(l.files, file)
	}
}

// neverConsumers are the folders that are passed over without a word.
var neverConsumers = []string{".git", ".holdfast"}

func (l *lister) walk(folder string) error {
	return fs.WalkDir(os.DirFS(folder), ".", func(inside string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, inside)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", folder, err)
		case inside == ".":
		case l.isExcluded(inside, path), slices.Contains(neverConsumers, entry.Name()):
			return skip(entry)
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			// These hold the workflows that build the images, which name them for another reason.
			l.skipped = append(l.skipped, Skipped{path, "it is a hidden folder, which is read only if it is named"})
			return fs.SkipDir
		case entry.Type()&fs.ModeSymlink != 0:
			l.links = append(l.links, path)
		case entry.Type().IsRegular() && entry.Name() != "holdfast.yaml":
			l.add(listed{path: path, isFound: true})
		}
		return nil
	})
}

func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// isExcluded matches a path from its folder, from where the command runs, and by its last name.
func (l *lister) isExcluded(inside, path string) bool {
	return slices.ContainsFunc(l.Exclude, func(glob string) bool {
		glob = filepath.ToSlash(filepath.Clean(glob))
		matches := func(name string) bool { return doublestar.MatchUnvalidated(glob, filepath.ToSlash(name)) }
		return matches(inside) || matches(path) || matches(filepath.Base(path))
	})
}

// read reads enough of a file to tell that it is too large.
func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, consumer.MaxFileSize+1))
}
