// Package consumer writes a release's image references into other people's files.
//
// It recognises each YAML document by its shape. A reference that already names
// the component's tag or digest is left exactly as it is, since any other
// spelling restarts pods, and a mirror's image name is kept.
//
// document.go chooses the format of a document, and each format has a file of
// its own. A format finds the component's references and asks pinner.next what
// to write in their place, so all formats agree on when a reference is current.
package consumer

import (
	"errors"
	"maps"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/matrix"
)

// Options say how a file is pinned.
type Options struct {
	// Pin is how changed references are written; PinAuto leaves it to the kind of file.
	Pin matrix.Pin
	// Convert also rewrites references that are current but written the other way.
	Convert bool
	// Patterns make the file plain text.
	Patterns []Pattern
}

// Change is one reference that was rewritten.
type Change struct {
	Component string `json:"component"`
	From      string `json:"from"`
	To        string `json:"to"`
}

// Result is a pinned file.
type Result struct {
	Text    string
	Changes []Change
}

// maxFileSize is above the largest install bundles, whose CRDs run to several megabytes.
const maxFileSize = 16 << 20

// ErrNoReference is a file in which no component's image was found.
var ErrNoReference = errors.New("it names none of the release's images")

// Pin brings a file's references to a release. The name is only for errors.
func Pin(name, text string, m matrix.Matrix, options Options) (Result, error) {
	if len(text) > maxFileSize {
		return Result{}, fault.Invalid.Errorf("%s is larger than %d MB", name, maxFileSize>>20)
	}
	p := &pinner{Options: options, matrix: m, Result: Result{Text: text, Changes: []Change{}}}
	if err := p.pinFile(); err != nil {
		return Result{}, fault.Invalid.Errorf("%s: %w", name, err)
	}
	return p.Result, nil
}

// Tags returns the tag that a YAML file names for each component, or nil if the file cannot be read as YAML.
func Tags(text string, components []matrix.Component, options Options) map[string]string {
	if len(options.Patterns) > 0 {
		return nil
	}
	p := &pinner{matrix: matrix.Matrix{Components: components}, Result: Result{Text: text}, tags: map[string]string{}}
	if err := p.pinYAML(); err != nil {
		return nil
	}
	maps.DeleteFunc(p.tags, func(_, tag string) bool { return tag == "" })
	return p.tags
}
