package dockerfile

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// transfer is a COPY or an ADD.
type transfer struct {
	instructions.SourcesAndDest
	from     string
	excludes []string
	parents  bool
	add      bool
}

var (
	remoteSource = regexp.MustCompile(`^(https?://|git://|ssh://|[\w.-]+@[\w.-]+:)`)
	archiveName  = regexp.MustCompile(`\.(tar|tgz|tbz2?|txz|gz|bz2|xz|zst)$`)
)

// maxPlacements bounds a stage, whose placements can double with each stage that copies it.
const maxPlacements = 5000

func (w *walk) copy(s *state, t transfer) {
	written := w.expand(t.DestPath, s.vars)
	dest := s.fs.Stat(stage.Abs(s.dir, written))
	intoDir := dest.Mode == tree.Dir || strings.HasSuffix(written, "/") || len(t.SourcePaths) > 1 || strings.HasPrefix(s.dir+"/", dest.Path+"/")
	// landing is where content that is not followed ends up.
	landing := func(name string) string {
		if intoDir {
			return path.Join(dest.Path, path.Base(name))
		}
		return dest.Path
	}
	for _, heredoc := range t.SourceContents {
		s.fs.Write(landing(heredoc.Path))
	}
	origin := w.origin(t.from)
	for _, source := range t.SourcePaths {
		source = w.expand(source, s.vars)
		if t.add && remoteSource.MatchString(source) {
			s.fs.Write(landing(source))
			continue
		}
		maybeFolder := strings.HasSuffix(source, "/") || strings.HasSuffix(source, ".") || path.Ext(source) == "" && dest.Path != s.dir
		source, keep, root := w.narrow(source, t, s.vars)
		matches := w.take(origin, source, s)
		for _, match := range matches {
			if s.fs.Size()+len(match.Parts) > maxPlacements {
				w.widen(fmt.Sprintf("stage `%s` copies more than %d paths", s.name, maxPlacements), "COPY whole folders, or list what does not reach the image under exclude")
				return
			}
			at := dest.Path
			if t.parents {
				at = path.Join(at, strings.TrimPrefix(path.Join(path.Dir(match.Path), match.Name), root))
			}
			for _, part := range filtered(match, keep) {
				if match.Mode.IsFile() && !t.parents {
					w.placeFile(s, part, match.Name, at, intoDir, t.add)
				} else {
					s.fs.Place(stage.Placement{Source: part.Source, At: path.Join(at, part.At), Keep: part.Keep})
				}
			}
		}
		if origin != nil && origin.mayGenerate(source) && dest.Path != "/" {
			if maybeFolder && len(matches) == 0 || slices.ContainsFunc(matches, func(m stage.Match) bool { return m.Mode == tree.Dir }) {
				s.fs.Write(dest.Path)
			} else {
				s.fs.Write(landing(source))
			}
		}
	}
	for _, target := range s.linked {
		s.fs.ReadTree(target, fmt.Sprintf("a link made in stage `%s` leads to it", s.name), nil)
	}
}

func (w *walk) placeFile(s *state, part stage.Placement, name, dest string, intoDir, add bool) {
	if add {
		// Docker unpacks an archive by its content, so its files cannot be followed.
		w.Counted.File(part.Source, "ADD takes it, and may unpack it")
		if archiveName.MatchString(name) {
			s.fs.Write(dest)
		}
	}
	// The base image may hold a folder at dest, so the file is looked for at both paths.
	s.fs.Place(stage.Placement{Source: part.Source, At: path.Join(dest, name), Keep: part.Keep})
	if !intoDir {
		s.fs.Place(stage.Placement{Source: part.Source, At: dest, Keep: part.Keep})
	}
}

// narrow returns the path to take, a filter on the paths inside it, and for
// --parents the folder from which the structure is kept.
func (w *walk) narrow(source string, t transfer, scope variables) (taken string, keep func(rel string) bool, root string) {
	if before, _, pivoted := strings.Cut(source, "/./"); pivoted {
		root = path.Join("/", before)
	}
	source = path.Join("/", source)
	var lines []string
	if before, _, deep := strings.Cut(source, "**"); deep && t.parents {
		dir := path.Dir(before + "x")
		lines = []string{"**", "!" + strings.TrimPrefix(source[len(dir):], "/")}
		source = dir
	}
	for _, exclude := range t.excludes {
		lines = append(lines, w.expand(exclude, scope))
	}
	excluded, err := newPatterns(lines)
	return source, func(rel string) bool { return err != nil || !excluded.match(rel) }, root
}

func filtered(match stage.Match, keep func(rel string) bool) []stage.Placement {
	parts := slices.Clone(match.Parts)
	for i, part := range match.Parts {
		parts[i].Keep = func(source string) bool {
			rel, _ := tree.Rel(part.Source, source)
			// Whatever its reference says, BuildKit filters only what is inside a source, never the source itself.
			rel = tree.Join(part.At, rel)
			return part.Keep(source) && (rel == "" || keep(rel))
		}
	}
	return parts
}

// origin returns the stage or image that --from names; nil means the build context.
func (w *walk) origin(from string) *state {
	if from == "" {
		return nil
	}
	if index, err := strconv.Atoi(from); err == nil && index >= 0 && index < len(w.file.stages) {
		return w.stage(index)
	}
	if found := w.stagesNamed(from); len(found) > 0 {
		return w.stage(found[0])
	}
	if !strings.ContainsAny(from, "/:@") {
		w.builtOutside(fmt.Sprintf("--from=%s names no stage, and may be another build context", from))
	}
	image := w.outside(from)
	image.opaque = true
	return image
}

// mayGenerate reports whether a path may hold source that a step made.
func (s *state) mayGenerate(source string) bool {
	return !s.fs.IsOutput(source) && (s.opaque || s.fs.Overwritten(source) ||
		slices.ContainsFunc(s.fs.Written(), func(written string) bool { return strings.HasPrefix(written, source+"/") }))
}

// take resolves a source in a stage or the context. What the context lacks is built outside.
func (w *walk) take(origin *state, source string, into *state) []stage.Match {
	if origin != nil {
		return origin.fs.Take(source, fmt.Sprintf("stage `%s` may copy it out of stage `%s`", into.name, origin.name))
	}
	shown := strings.TrimPrefix(source, "/")
	if _, exact := stage.Pattern(source); !exact {
		w.widen(fmt.Sprintf("the source %s is only known at build time", shown), "give its variables in build.args, or set build.platforms")
		return nil
	}
	matches := w.context.Take(source, "it may be copied in")
	switch first, _, _ := strings.Cut(shown, "/"); {
	case first == ".git" || isOptional(shown):
	case !slices.ContainsFunc(matches, w.holdsFiles):
		w.builtOutside(fmt.Sprintf("the source %s matches nothing in the build context, so it is built outside", cmp.Or(shown, ".")))
	case w.awaited != "" && (shown == "" || shown == "*"):
		w.builtOutside(fmt.Sprintf("the ignore file lets in %s, which is not in the repository, so it is built outside", w.awaited))
	}
	return matches
}

// isOptional reports the idiom for a dependency file that may be absent, such as go.work* or go.su[m].
func isOptional(source string) bool {
	return stage.IsGlob(source) && isDependencyFile(strings.NewReplacer("*", "", "[", "", "]", "").Replace(source))
}

func (w *walk) holdsFiles(match stage.Match) bool {
	for _, part := range match.Parts {
		for source, entry := range w.repository.Tree.Files(part.Source) {
			if part.Keep(source) && (match.Mode != tree.Dir || !stage.IsPlaceholder(entry.Name)) {
				return true
			}
		}
	}
	return false
}
