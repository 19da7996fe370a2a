package yamledit

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Value is a node in a File. The methods that read accept a nil Value.
type Value struct {
	file   *File
	node   *yaml.Node
	key    *yaml.Node
	parent *Value
	// alias is the last one through which the node was reached, or nil.
	alias *yaml.Node
}

func (v *Value) child(key, node *yaml.Node) *Value {
	child := &Value{file: v.file, node: node, key: key, parent: v, alias: v.alias}
	if node.Alias != nil {
		child.node = node.Alias
		child.alias = node
	}
	return child
}

// Children yields the values of a mapping with their keys, or the items of a list with the key "".
func (v *Value) Children() iter.Seq2[string, *Value] {
	return func(yield func(string, *Value) bool) {
		switch {
		case v.IsMapping():
			for pair := range slices.Chunk(v.node.Content, 2) {
				key, value := pair[0], pair[1]
				if !yield(key.Value, v.child(key, value)) {
					return
				}
			}
		case v != nil:
			for _, item := range v.node.Content {
				if !yield("", v.child(nil, item)) {
					return
				}
			}
		}
	}
}

// Get returns the value at a path of keys, whatever their letter case, or nil.
func (v *Value) Get(path ...string) *Value {
	for _, key := range path {
		v = v.get(key)
	}
	return v
}

// get prefers the exact key, then the key in another case, then a key that "<<" merges in.
func (v *Value) get(key string) (found *Value) {
	if !v.IsMapping() {
		return nil
	}
	for _, source := range v.sources() {
		for pair := range slices.Chunk(source.node.Content, 2) {
			if name := pair[0].Value; name == key || found == nil && strings.EqualFold(name, key) {
				found = source.child(pair[0], pair[1])
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// Key returns the key of a mapping's value, or nil.
func (v *Value) Key() *Value {
	if v == nil || v.key == nil {
		return nil
	}
	return v.parent.child(nil, v.key)
}

// IsScalar reports whether the value is a string, a number, a boolean or null.
func (v *Value) IsScalar() bool { return v != nil && v.node.Kind == yaml.ScalarNode }

// IsList reports whether the value has items.
func (v *Value) IsList() bool { return v != nil && v.node.Kind == yaml.SequenceNode }

// IsMapping reports whether the value has keys.
func (v *Value) IsMapping() bool { return v != nil && v.node.Kind == yaml.MappingNode }

// Text returns a scalar as it reads, or "".
func (v *Value) Text() string {
	if v == nil || v.node.Kind != yaml.ScalarNode || v.isNull() {
		return ""
	}
	return v.node.Value
}

func (v *Value) isNull() bool { return v.node.Tag == "!!null" }

// inFlow reports whether the value is, or is inside, braces or brackets.
func (v *Value) inFlow() bool {
	return v != nil && (v.node.Style&yaml.FlowStyle != 0 || v.parent.inFlow())
}

// Line returns the line of the outermost file on which the value is used: that of its alias, or of its key.
func (v *Value) Line() int { return v.file.lineOf(cmp.Or(v.alias, v.key, v.node)) }

// Errorf returns an Error at the value's line.
func (v *Value) Errorf(format string, args ...any) error {
	return &Error{Line: v.Line(), Message: fmt.Sprintf(format, args...)}
}
