package matrix

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

func encodeYAML(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(value)
	return out.Bytes(), err
}

// mapping builds YAML whose keys keep the order in which they are added.
type mapping struct{ *yaml.Node }

func newMapping() mapping { return mapping{&yaml.Node{Kind: yaml.MappingNode}} }

func scalar(text string, style yaml.Style) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Style: style}
}

func (m mapping) add(key string, value *yaml.Node) {
	m.Content = append(m.Content, scalar(key, 0), value)
}

func (m mapping) set(key, text string) { m.add(key, scalar(text, 0)) }

// at returns the mapping at a dotted path, and makes whatever is missing on the way.
func (m mapping) at(path string) mapping {
	for key := range strings.SplitSeq(path, ".") {
		m = m.child(key)
	}
	return m
}

func (m mapping) child(key string) mapping {
	// Content holds keys and values in turn.
	i := slices.IndexFunc(m.Content, func(n *yaml.Node) bool { return n.Value == key })
	if i >= 0 && i%2 == 0 {
		return mapping{m.Content[i+1]}
	}
	child := newMapping()
	m.add(key, child.Node)
	return child
}
