package yamledit

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// splice replaces text[start:end].
type splice struct {
	start, end int
	text       string
	// by gives an error its line. It is nil in plain text.
	by *Value
}

func (v *Value) splice(start, end int, text string) {
	v.file.splices = append(v.file.splices, splice{start: start, end: end, text: text, by: v})
}

// Text returns the edited text. It is refused unless it parses to the nodes that the edits made.
// It ends the editing: call it once.
func (f *File) Text() (string, error) {
	for _, content := range f.contents {
		if err := content.owner.writeContent(content); err != nil {
			return "", err
		}
	}
	if len(f.splices) == 0 {
		return f.text, nil
	}
	slices.SortStableFunc(f.splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	text, ok := f.applySplices()
	if !ok || f.documents != nil && !f.matchesNodes(text) {
		const message = "this part of the file is laid out in a way that cannot be edited safely: " +
			"write one key on each line"
		if first := f.splices[0]; first.by == nil {
			return "", &Error{Line: f.Line(first.start), Message: message}
		}
		return "", f.splices[0].by.Errorf(message)
	}
	return text, nil
}

// applySplices returns false if two of the sorted splices overlap.
func (f *File) applySplices() (string, bool) {
	var out strings.Builder
	done := 0
	for _, s := range f.splices {
		if s.start < done {
			return "", false
		}
		out.WriteString(f.text[done:s.start])
		out.WriteString(s.text)
		done = s.end
	}
	out.WriteString(f.text[done:])
	return out.String(), true
}

func (f *File) matchesNodes(text string) bool {
	edited, err := Parse(text)
	return err == nil && slices.EqualFunc(f.documents, edited.documents, sameMeaning)
}

func sameMeaning(a, b *yaml.Node) bool {
	if a.Kind != b.Kind || a.Value != b.Value || a.ShortTag() != b.ShortTag() {
		return false
	}
	return slices.EqualFunc(a.Content, b.Content, sameMeaning)
}
