package yamledit

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// splice replaces text[start:end].
type splice struct {
	start, end int
	text       string
	by         *Value
}

func (v *Value) splice(start, end int, text string) {
	v.file.splices = append(v.file.splices, splice{start: start, end: end, text: text, by: v})
}

// Text returns the edited text, once it is known to mean what the edits meant.
func (f *File) Text() (string, error) {
	if len(f.splices) == 0 {
		return f.text, nil
	}
	slices.SortStableFunc(f.splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	unsafe := f.splices[0].by.Errorf("this part of the file is laid out in a way that cannot be edited safely: write one key on each line")
	var out strings.Builder
	done := 0
	for _, s := range f.splices {
		if s.start < done {
			return "", unsafe
		}
		out.WriteString(f.text[done:s.start] + s.text)
		done = s.end
	}
	out.WriteString(f.text[done:])
	if edited, err := Parse(out.String()); err != nil || !slices.EqualFunc(f.documents, edited.documents, sameMeaning) {
		return "", unsafe
	}
	return out.String(), nil
}

func sameMeaning(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && a.ShortTag() == b.ShortTag() && slices.EqualFunc(a.Content, b.Content, sameMeaning)
}

var properties = regexp.MustCompile(`^([&!]\S*\s+)+`)

// offset returns where a node's text starts, after any anchor or tag. The parser counts columns in characters.
func (f *File) offset(node *yaml.Node) int {
	at := len(f.text)
	if node.Line <= len(f.lineStarts) {
		at = f.lineStarts[node.Line-1]
	}
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(f.text[at:])
		at += size
	}
	return at + len(properties.FindString(f.text[at:]))
}

var (
	doubleQuoted = regexp.MustCompile(`(?s)^"(?:[^"\\]|\\.)*"`)
	singleQuoted = regexp.MustCompile(`^'(?:[^']|'')*'`)
	errLayout    = errors.New("the value is spread over lines")
)

// span returns where a plain or quoted scalar starts and ends.
func (f *File) span(node *yaml.Node) (start, end int, err error) {
	start = f.offset(node)
	switch rest := f.text[start:]; {
	case node.Kind != yaml.ScalarNode:
	case node.Style&yaml.DoubleQuotedStyle != 0:
		return start, start + len(doubleQuoted.FindString(rest)), nil
	case node.Style&yaml.SingleQuotedStyle != 0:
		return start, start + len(singleQuoted.FindString(rest)), nil
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 && strings.HasPrefix(rest, node.Value):
		return start, start + len(node.Value), nil
	}
	return 0, 0, errLayout
}

// lineEnd returns the end of the line that holds an offset, before its break.
func (f *File) lineEnd(at int) int {
	if i := strings.IndexAny(f.text[at:], "\r\n"); i >= 0 {
		return at + i
	}
	return len(f.text)
}

// lineStart returns the start of a line counted from 1, or the end of the text.
func (f *File) lineStart(line int) int {
	if line > len(f.lineStarts) {
		return len(f.text)
	}
	return f.lineStarts[line-1]
}

func (f *File) lineBreak() string {
	if strings.Contains(f.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// blockEnd returns the end of the last line that belongs to a key of a block mapping.
func (f *File) blockEnd(key *yaml.Node) int {
	end := f.lineEnd(f.offset(key))
	for line := key.Line + 1; line <= len(f.lineStarts); line++ {
		start := f.lineStart(line)
		text := f.text[start:f.lineEnd(start)]
		content := strings.TrimLeft(text, " ")
		switch indent := len(text) - len(content); {
		case strings.TrimSpace(content) == "" || indent < key.Column && content[0] == '#':
		case indent >= key.Column || indent == key.Column-1 && strings.HasPrefix(content+" ", "- "):
			end = start + len(text)
		default:
			return end
		}
	}
	return end
}
