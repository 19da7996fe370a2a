// Package stage models the file system of a build stage without running anything.
//
// A stage holds placements: "this folder of the repository sits at that path".
// A toolchain looks at the stage through Stat and List, and says what it reads
// through Read and ReadTree. Those reads become claims on repository files.
// Stage paths are absolute; repository paths are relative, and "" is the root.
package stage

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/tree"
)

// maxLinks is Linux's limit on the links followed in one path.
const maxLinks = 40

// Placement is a file or folder of the repository at a path in a stage.
type Placement struct {
	Source string
	At     string
	// Keep drops what an ignore file or --exclude left behind.
	Keep func(source string) bool
}

// Holds reports whether the placement brings a repository file into the stage.
func (p Placement) Holds(source string) bool {
	_, inside := tree.Rel(p.Source, source)
	return inside && p.Keep(source)
}

// File is something in a stage, and where in the repository it came from.
type File struct {
	tree.Entry
	Path   string
	Source string
}

// FS is the part of a stage's file system that comes from the repository.
type FS struct {
	Tree   *tree.Snapshot
	Claims *Claims

	placements []Placement
	// written are paths whose content comes from somewhere that is not followed.
	written []string
	// outputs are the programs that understood steps built.
	outputs []string
	// derived are build results that count only if a later stage takes them.
	derived []derivation
}

type derivation struct {
	at    string
	claim func()
}

// Clone returns the file system of a stage that starts FROM this one.
func (fs *FS) Clone() *FS {
	return &FS{
		Tree: fs.Tree, Claims: fs.Claims, placements: slices.Clone(fs.placements),
		written: slices.Clone(fs.written), outputs: slices.Clone(fs.outputs), derived: slices.Clone(fs.derived),
	}
}

// Placements returns what the stage holds, oldest first.
func (fs *FS) Placements() []Placement { return slices.Clone(fs.placements) }

// Size returns the number of placements.
func (fs *FS) Size() int { return len(fs.placements) }

// Place adds to the stage.
func (fs *FS) Place(p Placement) { fs.placements = append(fs.placements, p) }

// Mount adds placements until the returned function is called.
func (fs *FS) Mount(mounted []Placement) (unmount func()) {
	before := fs.placements
	fs.placements = slices.Concat(before, mounted)
	return func() { fs.placements = before }
}

// Write notes that a path now holds content that is not followed.
func (fs *FS) Write(name string) { fs.written = append(fs.written, name) }

// Written returns the paths given to Write.
func (fs *FS) Written() []string { return fs.written }

// Overwritten reports whether a Write may have replaced the path.
func (fs *FS) Overwritten(name string) bool {
	return slices.ContainsFunc(fs.written, func(written string) bool {
		_, inside := rel(written, name)
		return inside || IsGlob(written) && strings.Count(written, "/") <= strings.Count(name, "/") && mayNest(written, name)
	})
}

// Output notes a program that an understood step built.
func (fs *FS) Output(name string) { fs.outputs = append(fs.outputs, name) }

// IsOutput reports whether a path names a program given to Output. Under an
// unknown working folder, the known end of the path decides.
func (fs *FS) IsOutput(name string) bool {
	return slices.ContainsFunc(fs.outputs, func(output string) bool {
		i := strings.LastIndexFunc(output, isText)
		if i < 0 || output == name {
			return output == name
		}
		_, known, ok := strings.Cut(output[i:], "/")
		return ok && strings.HasSuffix(name, "/"+known)
	})
}

// Derive notes a build result, with the claims to make if it leaves the stage.
func (fs *FS) Derive(at string, claim func()) {
	fs.derived = append(fs.derived, derivation{at: at, claim: claim})
}

// Stat returns what is at a path, following and claiming links. A path inside a
// submodule gives the submodule.
func (fs *FS) Stat(name string) File {
	for range maxLinks {
		file, redirect := fs.lookup(name)
		if redirect == "" {
			return file
		}
		name = redirect
	}
	return File{Path: name}
}

func (fs *FS) lookup(name string) (file File, redirect string) {
	for _, p := range slices.Backward(fs.placements) {
		rest, inside := rel(p.At, name)
		if !inside {
			if _, above := rel(name, p.At); above {
				return File{Entry: tree.Entry{Name: path.Base(name), Mode: tree.Dir}, Path: name}, ""
			}
			continue
		}
		source, entry, beyond := descend(fs.Tree, p.Source, rest)
		switch {
		case !entry.Exists() || entry.Mode != tree.Dir && !p.Keep(source):
		case entry.Mode == tree.Symlink:
			link := strings.TrimSuffix(name, "/"+beyond)
			return File{}, path.Join(Abs(path.Dir(link), fs.follow(source, entry)), beyond)
		default:
			return File{Entry: entry, Path: name, Source: source}, ""
		}
	}
	return File{Path: name}, ""
}

// descend walks from a repository path towards rest. It stops early at a link or
// a submodule, and returns the part of rest that lies beyond it.
func descend(snapshot *tree.Snapshot, from, rest string) (reached string, entry tree.Entry, beyond string) {
	// Nothing is found through a link or a submodule, so a path that exists has none on its way.
	if entry = snapshot.Lookup(tree.Join(from, rest)); entry.Exists() {
		return tree.Join(from, rest), entry, ""
	}
	entry = snapshot.Lookup(from)
	for rest != "" && entry.Mode != tree.Symlink && entry.Mode != tree.Submodule {
		var first string
		first, rest, _ = strings.Cut(rest, "/")
		from = tree.Join(from, first)
		entry = snapshot.Lookup(from)
	}
	return from, entry, rest
}

// follow claims a link and returns its target.
func (fs *FS) follow(source string, link tree.Entry) string {
	fs.Claims.File(source, "a link that the build follows")
	target, err := fs.Tree.Read(source, link)
	if err != nil {
		fs.Claims.Rule(fmt.Sprintf("the link %s cannot be read, so it may lead anywhere", source), func(string) bool { return true })
	}
	return string(target)
}

// List returns what is in a folder, sorted by name. Links are not followed.
func (fs *FS) List(dir string) []File { return fs.ListExcept(dir, nil) }

// ListExcept is List without the names that skip accepts. Such files can come and go without a new analysis.
func (fs *FS) ListExcept(dir string, skip func(name string) bool) []File {
	dir = fs.Stat(dir).Path
	var files []File
	for _, p := range slices.Backward(fs.placements) {
		if rest, inside := rel(p.At, dir); inside {
			parent := tree.Join(p.Source, rest)
			for entry := range fs.Tree.List(parent, skip) {
				if source := tree.Join(parent, entry.Name); entry.Mode == tree.Dir || p.Keep(source) {
					files = append(files, File{Entry: entry, Path: strings.TrimSuffix(dir, "/") + "/" + entry.Name, Source: source})
				}
			}
		} else if below, ok := rel(dir, p.At); ok {
			name, deeper, _ := strings.Cut(below, "/")
			file := File{Entry: tree.Entry{Mode: tree.Dir}, Path: path.Join(dir, name)}
			if deeper == "" {
				file.Entry, file.Source = fs.Tree.Lookup(p.Source), p.Source
			}
			if file.Name = name; skip == nil || !skip(name) {
				files = append(files, file)
			}
		}
	}
	slices.SortStableFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.Name == b.Name })
}
