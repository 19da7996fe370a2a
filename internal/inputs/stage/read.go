package stage

import (
	"fmt"
	"path"
	"strings"

	"github.com/holdfast-release/holdfast/internal/tree"
)

// Read claims the file at a path, if there is one, and returns it.
func (fs *FS) Read(name, why string) File {
	file := fs.Stat(name)
	if file.Exists() && file.Mode != tree.Dir {
		fs.Claims.File(file.Source, why)
	}
	return file
}

// ReadTree claims the files at or under a path that keep accepts, given their
// path relative to it. A nil keep accepts all.
func (fs *FS) ReadTree(name, why string, keep func(rel string) bool) {
	for _, part := range fs.under(name) {
		fs.Claims.Rule(why, func(source string) bool {
			rest, inside := tree.Rel(part.Source, source)
			_, inSubmodule := Enclosing(source)
			return inside && part.Keep(source) && (keep == nil || inSubmodule || keep(tree.Join(part.At, rest)))
		})
	}
}

// ReadNamed claims all that a tool's operand may name. It may hold wildcards and unknown parts.
func (fs *FS) ReadNamed(name, why string) {
	for _, match := range fs.Take(name, why) {
		fs.ReadTreeAndLinks(match.Path, why, nil)
	}
}

// ReadTreeAndLinks is ReadTree for a reader that follows the links it meets.
func (fs *FS) ReadTreeAndLinks(name, why string, keep func(rel string) bool) {
	visited := map[string]bool{}
	var read func(name string, keep func(string) bool)
	read = func(name string, keep func(string) bool) {
		name = fs.Stat(name).Path
		if visited[name] {
			return
		}
		visited[name] = true
		fs.ReadTree(name, why, keep)
		for _, part := range fs.under(name) {
			for source, entry := range fs.Tree.Files(part.Source) {
				if entry.Mode != tree.Symlink || !part.Keep(source) {
					continue
				}
				rest, _ := tree.Rel(part.Source, source)
				rest = tree.Join(part.At, rest)
				if keep == nil || keep(rest) {
					read(path.Join(name, rest), nil)
				} else if target := fs.Stat(path.Join(name, rest)); !target.Mode.IsFile() {
					// The filter sees the files of a linked folder under the link's name.
					read(target.Path, nil)
				}
			}
		}
	}
	read(name, keep)
}

// under returns the parts of placements at or under a path, each At relative to it.
func (fs *FS) under(name string) []Placement {
	file := fs.Stat(name)
	if file.Mode == tree.Submodule {
		return []Placement{{Source: file.Source, Keep: func(string) bool { return true }}}
	}
	var parts []Placement
	for _, p := range fs.placements {
		if rest, inside := rel(p.At, file.Path); inside {
			if source := tree.Join(p.Source, rest); fs.Tree.Lookup(source).Exists() {
				parts = append(parts, Placement{Source: source, Keep: p.Keep})
			}
		} else if below, ok := rel(file.Path, p.At); ok {
			parts = append(parts, Placement{Source: p.Source, At: below, Keep: p.Keep})
		}
	}
	return parts
}

// Match is something that a path or wildcard names in a stage.
type Match struct {
	File
	// Parts are the placements in it, each At relative to the match.
	Parts []Placement
}

// Take resolves a path that leaves the stage or is handed to a tool. It may hold
// wildcards and unknown parts. What it only might name is claimed at once, as it
// cannot be followed further.
func (fs *FS) Take(name, why string) []Match {
	for _, d := range fs.derived {
		if mayNest(name, d.at) {
			d.claim()
		}
	}
	if !fs.IsOutput(name) {
		for _, p := range fs.placements {
			rest, inside := rel(p.At, name)
			if _, exact := Pattern(rest); !exact || !inside && IsSymbolic(name+p.At) && mayOverlap(name, p.At) {
				fs.Claims.Rule(why, p.Holds)
			}
		}
	}
	var matches []Match
	for _, file := range fs.Glob(name) {
		matches = append(matches, Match{File: file, Parts: fs.under(file.Path)})
	}
	return matches
}

// Glob returns what a path with wildcards or unknown words names, links followed.
func (fs *FS) Glob(name string) []File {
	if file := fs.Stat(name); file.Exists() {
		file.Name = path.Base(name)
		return []File{file}
	}
	pattern, _ := Pattern(name)
	if !IsGlob(pattern) {
		return nil
	}
	var files []File
	for _, parent := range fs.Glob(path.Dir(name)) {
		if parent.Mode == tree.Submodule {
			files = append(files, parent)
		}
		for _, child := range fs.List(parent.Path) {
			if ok, _ := path.Match(path.Base(pattern), child.Name); ok && !IsSymbolic(child.Name) {
				file := fs.Stat(child.Path)
				file.Name = child.Name
				files = append(files, file)
			}
		}
	}
	return files
}

// Blind is a step that cannot be understood, and so may read anything.
type Blind struct {
	Reason string
	// InBase is set when the step relies on files that its base image must hold.
	InBase bool
}

func (b *Blind) Error() string { return b.Reason }

// Blindf returns a Blind.
func Blindf(format string, args ...any) error {
	return &Blind{Reason: Show(fmt.Sprintf(format, args...))}
}

// Command is one program run in a stage.
type Command struct {
	FS   *FS
	Dir  string
	Args []string
	// Env holds only the variables that the Dockerfile or the script set.
	Env map[string]string
	// Logged is set when the output goes nowhere but to the build's log.
	Logged bool
}

// Program returns the name of the executable, without its folder.
func (c Command) Program() string { return path.Base(c.Args[0]) }

// Path resolves an argument against the command's working folder.
func (c Command) Path(name string) string { return Abs(c.Dir, name) }

// ReadPathsIn claims the paths named in a list of flags or folders, such as
// "-L./lib -I/src/include" or "/a:/b".
func (c Command) ReadPathsIn(text, why string) {
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n:,='\"@", r) }) {
		if strings.HasPrefix(word, "-I") || strings.HasPrefix(word, "-L") {
			word = word[2:]
		}
		// A word that is wholly unknown is a version, or a folder of the base image.
		if strings.TrimFunc(word, isSymbol) == "" {
			continue
		}
		for _, file := range c.FS.Glob(c.Path(word)) {
			c.FS.ReadTreeAndLinks(file.Path, why, nil)
		}
	}
}

// IsPlaceholder reports whether a file only keeps its folder in git, for a build to fill.
func IsPlaceholder(name string) bool {
	return name == ".gitkeep" || name == ".keep" || name == ".gitignore"
}
