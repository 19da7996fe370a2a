package scaffold

import (
	"maps"
	"regexp"
	"strings"
)

// variables are what a workflow's expressions can name, such as "env.IMAGE".
type variables map[string]string

// unknown replaces what only a run can tell. No image, path or target that is worth keeping has it.
const unknown = "?"

var reference = regexp.MustCompile(`\$\{\{(.*?)\}\}|\$\{(\w+)[^}]*\}|\$(\w+)|\$\([^)]*\)`)

func (v variables) with(prefix string, values map[string]string) variables {
	more := maps.Clone(v)
	for name, value := range values {
		more[prefix+name] = value
	}
	return more
}

// expand fills in expressions and shell variables. The bounds end variables that name themselves.
func (v variables) expand(text string) string {
	const maxDepth, maxLength = 4, 16 << 10
	for depth := 0; depth < maxDepth && len(text) < maxLength; depth++ {
		text = reference.ReplaceAllStringFunc(text, func(found string) string {
			match := reference.FindStringSubmatch(found)
			name := strings.TrimSpace(match[1])
			if name == "" {
				name = "env." + match[2] + match[3]
			}
			if value, ok := v[name]; ok && len(value) < maxLength {
				return value
			}
			return unknown
		})
	}
	return reference.ReplaceAllString(text, unknown)
}
