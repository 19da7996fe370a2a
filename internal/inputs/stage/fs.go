// Package stage models the file system of a build stage without running anything.
//
// A stage holds placements: "this folder of the repository sits at that path".
// A toolchain looks at the stage through Stat and List, and says what it reads
// through Read and ReadTree. Those reads become claims on repository files.
// Stage paths are absolute; repository paths are relative, and "" is the root.
package stage

import (
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/tree"
)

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
		Tree:       fs.Tree,
		Claims:     fs.Claims,
		placements: slices.Clone(fs.placements),
		written:    slices.Clone(fs.written),
		outputs:    slices.Clone(fs.outputs),
		derived:    slices.Clone(fs.derived),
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
		if _, inside := rel(written, name); inside {
			return true
		}
		noDeeper := strings.Count(written, "/") <= strings.Count(name, "/")
		return IsGlob(written) && noDeeper && mayNest(written, name)
	})
}

// Output notes a program that an understood step built.
func (fs *FS) Output(name string) { fs.outputs = append(fs.outputs, name) }

// IsOutput reports whether a path names a program given to Output. Under an
// unknown working folder, the known end of the path decides.
func (fs *FS) IsOutput(name string) bool {
	return slices.ContainsFunc(fs.outputs, func(output string) bool {
		if output == name {
			return true
		}
		unknown := strings.LastIndexFunc(output, isText)
		if unknown < 0 {
			return false
		}
		_, known, ok := strings.Cut(output[unknown:], "/")
		return ok && strings.HasSuffix(name, "/"+known)
	})
}

// Derive notes a build result, with the claims to make if it leaves the stage.
func (fs *FS) Derive(at string, claim func()) {
	fs.derived = append(fs.derived, derivation{at: at, claim: claim})
}
