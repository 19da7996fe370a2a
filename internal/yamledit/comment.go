package yamledit

import (
	"regexp"
	"strings"
)

// Note sets the comment after a scalar, or removes it if the comment is "".
// A comment that ours does not match is the user's, and stays.
func (v *Value) Note(ours *regexp.Regexp, comment string) {
	if v.inFlow() || v.node.Line != v.key.Line {
		// A comment at the end of the key's line would not be this value's alone.
		return
	}
	start := v.file.offset(v.key)
	line := v.file.text[start:v.file.lineEnd(start)]
	code, existing, hasComment := strings.Cut(line, " #")
	if hasComment && !ours.MatchString(strings.TrimSpace(existing)) {
		return
	}
	codeEnd := start + len(strings.TrimRight(code, " "))
	switch {
	case comment != "":
		v.splice(codeEnd, start+len(line), " # "+comment)
	case hasComment:
		v.splice(codeEnd, start+len(line), "")
	}
}

// HasNote reports whether ours matches the comment after a scalar.
func (v *Value) HasNote(ours *regexp.Regexp) bool {
	return ours.MatchString(strings.TrimSpace(strings.TrimPrefix(v.node.LineComment, "#")))
}
