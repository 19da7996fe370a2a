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
	// aliasLine is the line of the alias through which the node was reached, or 0.
	aliasLine int
}

func (v *Value) child(key, node *yaml.Node) *Value {
	child := &Value{file: v.file, node: node, key: key, parent: v, aliasLine: v.aliasLine}
	if node.Alias != nil {
		child.node = node.Alias
		child.aliasLine = cmp.Or(v.aliasLine, node.Line)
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
		v = v.get(key, 0)
	}
	return v
}

// maxMergeDepth ends the search in a mapping that merges itself.
const maxMergeDepth = 8

// get prefers the exact key, then the key in another case, then a key that "<<" merges in.
func (v *Value) get(key string, depth int) *Value {
	if !v.IsMapping() || depth > maxMergeDepth {
		return nil
	}
	var found *Value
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
	if found != nil {
		return found
	}
	for _, mapping := range merged {
		if inherited := mapping.get(key, depth+1); inherited != nil {
			return inherited
		}
	}
	return nil
}

// IsMapping reports whether the value has keys.
func (v *Value) IsMapping() bool { return v != nil && v.node.Kind == yaml.MappingNode }

// IsAlias reports whether the value is written elsewhere in the file.
func (v *Value) IsAlias() bool { return v != nil && v.aliasLine != 0 }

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

// Errorf returns an error that gives the value's line.
func (v *Value) Errorf(format string, args ...any) error {
	line := cmp.Or(v.aliasLine, cmp.Or(v.key, v.node).Line)
	return fmt.Errorf("line %d: %s", v.file.firstLine+line-1, fmt.Sprintf(format, args...))
}
