// Package yamledit changes values in YAML text and leaves every other byte alone.
//
// No YAML library writes a file back as it found it. So an edit finds its node's
// position and splices the text; the result is parsed again, and must equal the
// first parse with the same edits made to its nodes.
package yamledit

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// File is YAML text and the edits made to it so far.
type File struct {
	text       string
	lineStarts []int
	// firstLine is the line of the user's file on which embedded text starts.
	firstLine int
	documents []*yaml.Node
	splices   []splice
}

// Value is a node in a File. The methods that read accept a nil Value.
type Value struct {
	file   *File
	node   *yaml.Node
	key    *yaml.Node
	parent *Value
	// borrowedAt is the line of the alias through which the node was reached.
	borrowedAt int
}

const byteOrderMark = "\uFEFF"

// Parse reads every document of a text.
func Parse(text string) (*File, error) {
	f := &File{text: text, firstLine: 1, lineStarts: []int{len(text) - len(strings.TrimPrefix(text, byteOrderMark))}}
	for i, r := range text {
		if r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' || r == '\r' && !strings.HasPrefix(text[i:], "\r\n") {
			f.lineStarts = append(f.lineStarts, i+len(string(r)))
		}
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text[f.lineStarts[0]:])); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return f, nil
		} else if err != nil {
			return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
		}
		f.documents = append(f.documents, document.Content[0])
	}
}

// Documents returns the root of each document.
func (f *File) Documents() []*Value {
	var roots []*Value
	for _, node := range f.documents {
		roots = append(roots, &Value{file: f, node: node})
	}
	return roots
}

func (v *Value) child(key, node *yaml.Node) *Value {
	child := &Value{file: v.file, node: node, key: key, parent: v, borrowedAt: v.borrowedAt}
	if node.Alias != nil {
		child.node, child.borrowedAt = node.Alias, cmp.Or(v.borrowedAt, node.Line)
	}
	return child
}

// Children yields the values of a mapping with their keys, or the items of a list.
func (v *Value) Children() iter.Seq2[string, *Value] {
	return func(yield func(string, *Value) bool) {
		if v == nil {
			return
		}
		for i, node := range v.node.Content {
			key, name := (*yaml.Node)(nil), ""
			if v.IsMapping() {
				if i%2 == 0 {
					continue
				}
				key, name = v.node.Content[i-1], v.node.Content[i-1].Value
			}
			if !yield(name, v.child(key, node)) {
				return
			}
		}
	}
}

// Get returns the value at a path of keys, whatever their letter case, or nil.
func (v *Value) Get(path ...string) *Value {
	for _, key := range path {
		v = v.get(key, 0)
	}
	return v
}

const maxMergeDepth = 8

func (v *Value) get(key string, depth int) (found *Value) {
	if !v.IsMapping() || depth > maxMergeDepth {
		return nil
	}
	var merged []*Value
	for name, child := range v.Children() {
		switch {
		case name == key, found == nil && strings.EqualFold(name, key):
			found = child
		case name == "<<" && child.IsMapping():
			merged = append(merged, child)
		case name == "<<":
			for _, item := range child.Children() {
				merged = append(merged, item)
			}
		}
	}
	for _, mapping := range merged {
		if found == nil {
			found = mapping.get(key, depth+1)
		}
	}
	return found
}

// IsMapping reports whether the value has keys.
func (v *Value) IsMapping() bool { return v != nil && v.node.Kind == yaml.MappingNode }

// IsAlias reports whether the value is written elsewhere in the file.
func (v *Value) IsAlias() bool { return v != nil && v.borrowedAt != 0 }

// Text returns a scalar as it reads, or "".
func (v *Value) Text() string {
	if v == nil || v.node.Kind != yaml.ScalarNode || v.isNull() {
		return ""
	}
	return v.node.Value
}

func (v *Value) isNull() bool { return v.node.Tag == "!!null" }

// Errorf returns an error that gives the value's line.
func (v *Value) Errorf(format string, args ...any) error {
	line := cmp.Or(v.borrowedAt, cmp.Or(v.key, v.node).Line)
	return fmt.Errorf("line %d: %s", v.file.firstLine+line-1, fmt.Sprintf(format, args...))
}

// Editable refuses a value whose change would show in other places, or not at all.
func (v *Value) Editable() error {
	switch {
	case v.IsAlias():
		return v.Errorf("this value is an alias, so it cannot be edited safely: write it out")
	case v.node.Anchor != "" && slices.ContainsFunc(v.file.documents, func(root *yaml.Node) bool { return refersTo(root, v.node) }):
		return v.Errorf("other values are aliases of this one (&%s), so it cannot be edited safely: write them out", v.node.Anchor)
	case v.isTemplate():
		return v.Errorf("this value is a template, so it cannot be edited safely: pin the file that fills it in")
	}
	return nil
}

func (v *Value) isTemplate() bool {
	if v.node.Kind == yaml.ScalarNode {
		return !strings.Contains(v.node.Value, "\n") && !strings.HasPrefix(v.node.Value, `{"`) &&
			(strings.Contains(v.node.Value, "{{") || strings.Contains(v.node.Value, "$"))
	}
	// Unquoted, {{ .Tag }} reads as a mapping whose key is a mapping.
	return v.IsMapping() && len(v.node.Content) > 0 && v.node.Content[0].Kind == yaml.MappingNode
}

func refersTo(node, anchored *yaml.Node) bool {
	return node.Alias == anchored || slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return refersTo(child, anchored) })
}
