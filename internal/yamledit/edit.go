package yamledit

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// plainText reads as the same string in YAML 1.1 and 1.2, inside braces or not.
var (
	plainText  = regexp.MustCompile(`^[A-Za-z0-9][\w./:@-]*$`)
	looksTyped = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null|[\d._:e-]+|0[xob][\da-f_]+)$`)
)

func quote(text string, style yaml.Style) string {
	switch {
	case style&yaml.SingleQuotedStyle != 0 && !strings.Contains(text, "\n"):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case style&yaml.DoubleQuotedStyle == 0 && plainText.MatchString(text) && (!looksTyped.MatchString(text) || isDottedVersion(text)):
		return text
	}
	return strconv.Quote(text)
}

func isDottedVersion(text string) bool {
	return strings.Count(text, ".") > 1 && !strings.Contains(text, ":")
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// Set changes a scalar, and keeps its kind of quotes unless it needs some.
func (v *Value) Set(text string) error {
	if v.Text() == text && v.node.Tag == "!!str" {
		return nil
	}
	if err := v.Editable(); err != nil {
		return err
	}
	if v.node.Style&yaml.LiteralStyle != 0 {
		v.setBlock(text)
	} else if start, end, err := v.file.span(v.node); err != nil {
		return v.Errorf("this value is not a single line or a \"|\" block, so it cannot be edited safely")
	} else if start == end {
		v.splice(start, end, " "+quote(text, 0))
	} else {
		v.splice(start, end, quote(text, v.node.Style))
	}
	v.node.Value, v.node.Tag = text, "!!str"
	return nil
}

// setBlock rewrites only the lines of a "|" block that differ.
func (v *Value) setBlock(text string) {
	f := v.file
	olds, news := slices.Collect(strings.Lines(v.node.Value)), slices.Collect(strings.Lines(text))
	indent := strings.Repeat(" ", v.key.Column+1)
	if at := slices.IndexFunc(olds, func(line string) bool { return strings.TrimSpace(line) != "" }); at >= 0 {
		start := f.lineStart(v.node.Line + 1 + at)
		indent = strings.TrimSuffix(f.text[start:f.lineEnd(start)], strings.TrimSuffix(olds[at], "\n"))
	}
	same := func(a, b string) bool { return strings.TrimSuffix(a, "\n") == strings.TrimSuffix(b, "\n") }
	first := 0
	for first < min(len(olds), len(news)) && same(olds[first], news[first]) {
		first++
	}
	for len(olds) > first && len(news) > first && same(olds[len(olds)-1], news[len(news)-1]) {
		olds, news = olds[:len(olds)-1], news[:len(news)-1]
	}
	// Each line is written after its break, so that a file with no final break keeps none.
	var replacement strings.Builder
	for _, line := range news[first:] {
		if replacement.WriteString(f.lineBreak()); line != "\n" {
			replacement.WriteString(indent + strings.TrimSuffix(line, "\n"))
		}
	}
	v.splice(f.lineEnd(f.lineStart(v.node.Line+first)), f.lineEnd(f.lineStart(v.node.Line+len(olds))), replacement.String())
}

// Edit edits the YAML or JSON that a string holds.
func (v *Value) Edit(edit func(*File) error) error {
	inner, err := Parse(v.Text())
	if err != nil {
		return v.Errorf("the text in this value is not valid YAML (%v)", err)
	}
	inner.firstLine = v.file.firstLine + v.node.Line
	if err := edit(inner); err != nil {
		return err
	}
	text, err := inner.Text()
	if err != nil || text == v.Text() {
		return err
	}
	return v.Set(text)
}

// Rekey gives an entry of a mapping another key and another value, on the same line.
func (v *Value) Rekey(key, text string) error {
	start, end, err := v.file.span(v.key)
	if err != nil {
		return v.Errorf("this key cannot be edited safely")
	}
	if err := v.Set(text); err != nil {
		return err
	}
	v.splice(start, end, quote(key, v.key.Style))
	v.key.Value = key
	return nil
}

// Note sets or, for "", removes the comment after a scalar. A comment that is not matched by ours is the user's, and stays.
func (v *Value) Note(ours *regexp.Regexp, comment string) {
	start := v.file.offset(v.key)
	line := v.file.text[start:v.file.lineEnd(start)]
	code, existing, has := strings.Cut(line, " #")
	if v.inFlow() || v.node.Line != v.key.Line || has && !ours.MatchString(strings.TrimSpace(existing)) || !has && comment == "" {
		return
	}
	if comment != "" {
		comment = " # " + comment
	}
	v.splice(start+len(strings.TrimRight(code, " ")), start+len(line), comment)
}

// HasNote reports whether the comment after a scalar is matched by ours.
func (v *Value) HasNote(ours *regexp.Regexp) bool {
	return ours.MatchString(strings.TrimSpace(strings.TrimPrefix(v.node.LineComment, "#")))
}

func (v *Value) inFlow() bool {
	return v != nil && (v.node.Style&yaml.FlowStyle != 0 || v.parent.inFlow())
}

// Remove takes a scalar entry out of its mapping.
func (v *Value) Remove() error {
	if err := v.Editable(); err != nil {
		return err
	}
	f, entries := v.file, v.parent.node.Content
	at := slices.Index(entries, v.key)
	_, end, err := f.span(v.node)
	switch {
	case err != nil || len(entries) == 2:
		return v.Errorf("this entry cannot be removed safely")
	case !v.inFlow() && strings.TrimSpace(f.text[f.lineStart(v.key.Line):f.offset(v.key)]) == "" && v.key.Line > 1:
		v.splice(f.lineEnd(f.lineStart(v.key.Line-1)), f.lineEnd(end), "")
	case at+2 < len(entries):
		v.splice(f.offset(v.key), f.offset(entries[at+2]), "")
	default:
		v.splice(strings.LastIndexByte(f.text[:f.offset(v.key)], ','), end, "")
	}
	v.parent.node.Content = slices.Delete(entries, at, at+2)
	return nil
}
