// Package pinfiles pins files and folders on this machine. Either every file is written, or none.
package pinfiles

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/holdfast-release/holdfast/internal/consumer"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/matrix"
)

// Request is what to pin.
type Request struct {
	// Paths are files and folders.
	Paths []string
	// Exclude are globs of what to pass over in a folder.
	Exclude []string
	// Config is Holdfast's own file, which names every image and consumes none.
	Config  string
	Options consumer.Options
}

// File is a file that mentions a component.
type File struct {
	Path     string             `json:"file"`
	Mentions []consumer.Mention `json:"mentions"`
	// Diff is in the unified format. It is "" if nothing changes, or if a mention is unresolved.
	Diff string `json:"diff,omitempty"`

	result consumer.Result
}

// Changes returns the references that are rewritten.
func (f File) Changes() []consumer.Change { return f.result.Changes() }

// Skipped is something that was not pinned, and not for being excluded.
type Skipped struct {
	Path   string `json:"file"`
	Reason string `json:"reason"`
}

// Edit is a request worked out, and not written.
type Edit struct {
	Files   []File
	Skipped []Skipped
	// Unresolved is the mentions that stand in the way, or nil.
	Unresolved error
}

// Count returns how many mentions have an outcome.
func (e Edit) Count(outcome consumer.Outcome) (count int) {
	for _, f := range e.Files {
		count += len(f.result.With(outcome))
	}
	return count
}

// preparation is an Edit in the making.
type preparation struct {
	Edit
	Request
	matrix matrix.Matrix
	// unreadable are the files that cannot be judged, and unrelated the named ones that have no reference.
	unreadable, unrelated []error
	hasReference          bool
	unmatched             []consumer.Pattern
}

// Prepare works out what pinning a release would change. It writes nothing.
func Prepare(m matrix.Matrix, request Request) (Edit, error) {
	files, skipped, err := list(request)
	if err != nil {
		return Edit{}, fault.Invalid.Errorf("%w", err)
	}
	p := &preparation{Request: request, matrix: m, unmatched: slices.Clone(request.Options.Patterns)}
	p.Files = []File{}
	p.Skipped = skipped
	// All are read before any is pinned, as an overlay may come after its base.
	for _, file := range p.load(files) {
		p.add(file)
	}
	if len(p.unmatched) > 0 && len(p.unreadable) == 0 {
		p.unreadable = append(p.unreadable, p.unmatched[0].NoMatch())
	}
	switch {
	case len(p.unreadable) > 0:
		return Edit{}, fault.Invalid.Errorf("%w", errors.Join(append(p.unreadable, p.Unresolved)...))
	case p.hasReference:
		return p.Edit, nil
	case len(p.unrelated) > 0:
		return Edit{}, fault.Invalid.Errorf("%w", errors.Join(p.unrelated...))
	}
	return Edit{}, fault.Invalid.Errorf(
		"no file there names any of the release's images: check the components' image, or give a pattern")
}

// loaded is a file with its text. It is read once, as it may be a pipe.
type loaded struct {
	listed
	text string
}

// load reads the files, and takes note of each as a peer.
func (p *preparation) load(files []listed) (all []loaded) {
	for _, file := range files {
		content, err := read(file.path)
		if err != nil {
			p.unreadable = append(p.unreadable, err)
			continue
		}
		if file.isFound && isBinary(content) {
			continue
		}
		text := string(content)
		p.Options.Peers.Add(file.path, text, p.matrix)
		all = append(all, loaded{file, text})
	}
	return all
}

func (p *preparation) add(file loaded) {
	options := p.Options
	options.Found = file.isFound
	text := file.text
	p.unmatched = slices.DeleteFunc(p.unmatched, func(pattern consumer.Pattern) bool { return pattern.Matches(text) })
	result, err := consumer.Pin(file.path, text, p.matrix, options)
	switch {
	case err == nil:
		p.hasReference = true
	case errors.Is(err, consumer.ErrUnresolved):
		p.hasReference = true
		p.Unresolved = errors.Join(p.Unresolved, err)
	case errors.Is(err, consumer.ErrNoReference):
		if !file.isFound {
			p.unrelated = append(p.unrelated, err)
			p.Skipped = append(p.Skipped, Skipped{file.path, consumer.ErrNoReference.Error()})
		}
	case file.isFound && whyOpaque(err) != "":
		p.Skipped = append(p.Skipped, Skipped{file.path, whyOpaque(err)})
	default:
		p.unreadable = append(p.unreadable, err)
	}
	if len(result.Mentions) > 0 {
		name := diffName(file.path)
		diff := udiff.Unified("a/"+name, "b/"+name, text, result.Text)
		p.Files = append(p.Files, File{Path: file.path, Mentions: result.Mentions, Diff: diff, result: result})
	}
}

// diffName returns a path as "git apply" takes it: from where the command runs, and through no link.
func diffName(path string) string {
	if relative, err := filepath.Rel(realPath("."), realPath(path)); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// whyOpaque says why a file cannot be looked into, or returns "" for any other error.
func whyOpaque(err error) string {
	if errors.Is(err, consumer.ErrEncrypted) {
		return "it is encrypted with SOPS"
	}
	for _, cause := range []error{consumer.ErrTooLarge, consumer.ErrUTF16} {
		if errors.Is(err, cause) {
			return cause.Error()
		}
	}
	return ""
}

// isBinary goes by a NUL, as git does. UTF-16 has them too, and is worth a word.
func isBinary(content []byte) bool {
	isUTF16 := bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff"))
	return !isUTF16 && bytes.IndexByte(content, 0) >= 0
}
