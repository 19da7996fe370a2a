package yamledit

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Entry is a key to add, with a string or with entries of its own.
type Entry struct {
	Key     string
	Text    string
	Comment string
	Entries []Entry
}

// Nest puts entries under a path of keys.
func Nest(path []string, entries ...Entry) []Entry {
	for _, key := range slices.Backward(path) {
		entries = []Entry{{Key: key, Entries: entries}}
	}
	return entries
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func nodes(entries []Entry) (content []*yaml.Node) {
	for _, entry := range entries {
		value := scalar(entry.Text)
		if entry.Entries != nil {
			value = &yaml.Node{Kind: yaml.MappingNode, Content: nodes(entry.Entries)}
		}
		content = append(content, scalar(entry.Key), value)
	}
	return content
}

// block writes entries in block style. Each line comes after its break, so the text can follow any line.
func block(entries []Entry, indent, lineBreak string) string {
	var out strings.Builder
	for _, entry := range entries {
		out.WriteString(lineBreak + indent + quote(entry.Key, 0) + ":")
		switch {
		case entry.Entries != nil:
			out.WriteString(block(entry.Entries, indent+"  ", lineBreak))
		case strings.HasSuffix(entry.Text, "\n"):
			out.WriteString(" |")
			for _, line := range splitLines(entry.Text) {
				out.WriteString(lineBreak + indent + "  " + line)
			}
		default:
			out.WriteString(" " + quote(entry.Text, 0))
		}
		if entry.Comment != "" {
			out.WriteString(" # " + entry.Comment)
		}
	}
	return out.String()
}

// flow writes entries for the inside of braces. It quotes everything, so that JSON stays JSON.
func flow(entries []Entry) string {
	var parts []string
	for _, entry := range entries {
		value := strconv.Quote(entry.Text)
		if entry.Entries != nil {
			value = "{" + flow(entry.Entries) + "}"
		}
		parts = append(parts, strconv.Quote(entry.Key)+": "+value)
	}
	return strings.Join(parts, ", ")
}

// Add adds entries to a mapping, or to a key that has no value.
func (v *Value) Add(entries ...Entry) error {
	if err := v.Editable(); err != nil {
		return err
	}
	switch {
	case v.isNull() && v.key != nil && !v.inFlow():
		v.replaceNull(entries)
	case !v.IsMapping():
		return v.Errorf("this value should be a mapping")
	case v.inFlow():
		v.prependToFlow(entries)
	default:
		v.appendToBlock(entries)
	}
	return nil
}

func (v *Value) replaceNull(entries []Entry) {
	f := v.file
	if start, end, _ := f.span(v.node); start < end {
		// A written "null" or "~" goes, with the spaces before it.
		afterColon := len(strings.TrimRight(f.text[:start], " "))
		v.splice(afterColon, end, "")
	}
	v.insertBlock(f.lineEnd(f.offset(v.key)), v.key.Column+1, entries)
	*v.node = yaml.Node{Kind: yaml.MappingNode, Content: nodes(entries)}
}

// prependToFlow writes after the opening brace, as the parser does not say where the closing one is.
func (v *Value) prependToFlow(entries []Entry) {
	text := flow(entries)
	if len(v.node.Content) > 0 {
		text += ", "
	}
	afterBrace := v.file.offset(v.node) + 1
	v.splice(afterBrace, afterBrace, text)
	v.node.Content = slices.Concat(nodes(entries), v.node.Content)
}

func (v *Value) appendToBlock(entries []Entry) {
	lastKey := v.node.Content[len(v.node.Content)-2]
	v.insertBlock(v.file.blockEnd(lastKey), lastKey.Column-1, entries)
	v.node.Content = slices.Concat(v.node.Content, nodes(entries))
}

func (v *Value) insertBlock(at, indent int, entries []Entry) {
	lineBreak := v.file.lineBreak()
	text := block(entries, strings.Repeat(" ", indent), lineBreak)
	if at == len(v.file.text) && strings.Contains(text, ": |"+lineBreak) {
		text += lineBreak // The last break is part of a "|" block's value.
	}
	v.splice(at, at, text)
}

// Put adds entries under a path in the first document, making whatever is missing on the way.
func (f *File) Put(path []string, entries ...Entry) error {
	if len(f.documents) > 0 && !f.Documents()[0].isNull() {
		return f.Documents()[0].Put(path, entries...)
	}
	entries = Nest(path, entries...)
	text := block(entries, "", "\n") + "\n"
	if f.text == "" || strings.HasSuffix(f.text, "\n") {
		text = strings.TrimPrefix(text, "\n")
	}
	f.documents = []*yaml.Node{{Kind: yaml.MappingNode, Content: nodes(entries), Line: 1}}
	f.Documents()[0].splice(len(f.text), len(f.text), text)
	return nil
}

// Put adds entries under a path, making whatever is missing on the way.
func (v *Value) Put(path []string, entries ...Entry) error {
	for len(path) > 0 && v.Get(path[0]) != nil {
		v = v.Get(path[0])
		path = path[1:]
	}
	return v.Add(Nest(path, entries...)...)
}
