// Package consumer writes a release's image references into other people's files.
//
// It recognises each YAML document by its shape. A reference that already names
// the component's tag or digest is left exactly as it is, since any other
// spelling restarts pods, and a mirror's image name is kept.
package consumer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/yamledit"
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
	pin := p.yaml
	if len(options.Patterns) > 0 {
		pin = p.plainText
	}
	err := pin()
	if err == nil && !p.found {
		err = fmt.Errorf("%w: check the components' image and configKey, or give a pattern", ErrNoReference)
	}
	if err != nil {
		return Result{}, fault.Invalid.Errorf("%s: %w", name, err)
	}
	return p.Result, nil
}

// Tags returns the tag that a YAML file names for each component. What cannot be read names nothing.
func Tags(text string, components []matrix.Component, options Options) map[string]string {
	p := &pinner{matrix: matrix.Matrix{Components: components}, Result: Result{Text: text}, tags: map[string]string{}}
	if len(options.Patterns) > 0 || p.yaml() != nil {
		return nil
	}
	maps.DeleteFunc(p.tags, func(_, tag string) bool { return tag == "" })
	return p.tags
}

type pinner struct {
	Options
	Result
	matrix matrix.Matrix
	// component is the one being pinned. Each gets a fresh parse, so that its edits see the last one's.
	component matrix.Component
	found     bool
	// tags is set when the file is only read, and collects each component's first tag.
	tags map[string]string
}

func (p *pinner) yaml() error {
	if strings.HasPrefix(p.Text, "\xff\xfe") || strings.HasPrefix(p.Text, "\xfe\xff") {
		return errors.New("it is UTF-16: save it as UTF-8")
	}
	for _, p.component = range p.matrix.Components {
		file, err := yamledit.Parse(p.Text)
		if err != nil {
			return fmt.Errorf("%w: it is not valid YAML; for a template, pin its values, and for plain text, give a pattern", err)
		}
		for _, document := range file.Documents() {
			if err := p.document(document); err != nil {
				return err
			}
		}
		if p.Text, err = file.Text(); err != nil {
			return err
		}
	}
	return nil
}

func (p *pinner) document(root *yamledit.Value) error {
	switch kind := root.Get("kind").Text(); {
	case kind == "List":
		for _, item := range root.Get("items").Children() {
			if err := p.document(item); err != nil {
				return err
			}
		}
		return nil
	case kind == "ConfigMap" && p.isControllerConfigMap(root):
		return p.controllerConfigMap(root)
	case kind == "ConfigMap":
		return p.jsonStrings(root.Get("data"))
	case kind == "Kustomization" || kind == "Component" || kind == "" && hasNamedItems(root.Get("images")):
		return errors.Join(p.kustomize(root.Get("images")), p.kustomize(root.Get("spec", "images")))
	case kind == "" && p.isControllerConfig(root):
		return p.controllerDefaults(root)
	}
	return p.search(root)
}

// selector returns the part of a reference that decides what runs.
func selector(r imageref.Ref) string { return cmp.Or(r.Digest, r.Tag) }

// next returns what to write in place of a reference, or false to leave it. Where there is a digest, it alone decides what runs.
func (p *pinner) next(current imageref.Ref, renamed bool, byDefault matrix.Pin) (imageref.Ref, bool) {
	if p.found = true; p.tags != nil {
		p.tags[p.component.Name] = cmp.Or(p.tags[p.component.Name], current.Tag)
		return current, false
	}
	c, pin := p.component, p.Pin
	if pin == matrix.PinAuto {
		pin = byDefault
	}
	if !p.Convert && pin == matrix.PinDigest && c.PinTag != "" || c.Digest == "" {
		pin = matrix.PinTag
	}
	want := imageref.Ref{Tag: c.WrittenTag()}
	if c.ByDigest(pin) {
		want.Digest = c.Digest
	}
	isCurrent := current.Digest == "" && c.HasTag(current.Tag) || current.Digest != "" && current.Digest == c.Digest
	if isCurrent && !renamed && (!p.Convert || (current.Digest == "") == (want.Digest == "")) {
		return current, false
	}
	p.Changes = append(p.Changes, Change{Component: c.Name, From: selector(current), To: selector(want)})
	return want, true
}

// setFields writes a reference as either a tag key or a digest key, never both:
// the ModelMesh controller has code that drops a digest whose tag is not its default.
func (p *pinner) setFields(image *yamledit.Value, tagKey string, want imageref.Ref, note string) error {
	if err := image.Editable(); err != nil {
		return err
	}
	key, text, otherKey := tagKey, want.Tag, "digest"
	if want.Digest != "" {
		key, text, otherKey, note = "digest", want.Digest, tagKey, ""
	}
	field, other := image.Get(key), image.Get(otherKey)
	switch {
	case field == nil && other == nil:
		return image.Add(yamledit.Entry{Key: key, Text: text, Comment: note})
	case field == nil:
		defer p.note(other, want, note)
		return other.Rekey(key, text)
	case other != nil:
		if err := other.Remove(); err != nil {
			return err
		}
	}
	defer p.note(field, want, note)
	return field.Set(text)
}

// note keeps a digest comment true, and adds one only where it is asked for.
func (p *pinner) note(field *yamledit.Value, want imageref.Ref, note string) {
	if want.Digest == "" && field.HasNote(matrix.DigestPattern) {
		note = p.component.Digest
	}
	field.Note(matrix.DigestPattern, note)
}
