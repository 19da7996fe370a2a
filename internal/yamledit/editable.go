package yamledit

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// Editable refuses a value whose change would show in other places, or not at all.
func (v *Value) Editable() error {
	switch {
	case v.IsAlias():
		return v.Errorf("this value is an alias, so it cannot be edited safely: write it out")
	case len(v.file.aliases[v.node]) > 0:
		return v.Errorf("other values are aliases of this one (&%s), so it cannot be edited safely: write them out",
			v.node.Anchor)
	case v.IsTemplate():
		return v.Errorf("this value is a template, so it cannot be edited safely: pin the file that fills it in")
	}
	return nil
}

// IsTemplate reports whether another program has yet to fill the value in.
func (v *Value) IsTemplate() bool {
	if v.node.Kind != yaml.ScalarNode {
		// Unquoted, {{ .Tag }} reads as a mapping whose key is a mapping.
		return v.IsMapping() && len(v.node.Content) > 0 && v.node.Content[0].Kind == yaml.MappingNode
	}
	text := v.node.Value
	if strings.Contains(text, "\n") || strings.HasPrefix(text, `{"`) {
		// It holds a whole document, whose values are checked one by one as they are edited.
		return false
	}
	return strings.Contains(text, "{{") || strings.Contains(text, "$")
}
