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

// block writes each line after a break.
func block(entries []Entry, indent, lineBreak string) string {
	var out strings.Builder
	for _, entry := range entries {
		out.WriteString(lineBreak + indent + quote(entry.Key, 0) + ":")
		switch {
		case entry.Entries != nil:
			out.WriteString(block(entry.Entries, indent+"  ", lineBreak))
		case strings.HasSuffix(entry.Text, "\n"):
			out.WriteString(" |")
			for line := range strings.Lines(entry.Text) {
				out.WriteString(lineBreak + indent + "  " + strings.TrimSuffix(line, "\n"))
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

// flow quotes everything, so that JSON stays JSON.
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
	f := v.file
	switch content := v.node.Content; {
	case v.isNull() && v.key != nil && !v.inFlow():
		if start, end, _ := f.span(v.node); start < end {
			v.splice(len(strings.TrimRight(f.text[:start], " ")), end, "")
		}
		end := f.lineEnd(f.offset(v.key))
		v.addBlock(end, v.key.Column+1, entries)
		*v.node = yaml.Node{Kind: yaml.MappingNode, Content: nodes(entries)}
	case !v.IsMapping():
		return v.Errorf("this value should be a mapping")
	case v.inFlow():
		inside, text := f.offset(v.node)+1, flow(entries)
		if len(content) > 0 {
			text += ", "
		}
		v.splice(inside, inside, text)
		v.node.Content = append(nodes(entries), content...)
	default:
		last := content[len(content)-2]
		v.addBlock(f.blockEnd(last), last.Column-1, entries)
		v.node.Content = slices.Concat(content, nodes(entries))
	}
	return nil
}

func (v *Value) addBlock(at, indent int, entries []Entry) {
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
		text = text[1:]
	}
	f.documents = []*yaml.Node{{Kind: yaml.MappingNode, Content: nodes(entries), Line: 1}}
	f.Documents()[0].splice(len(f.text), len(f.text), text)
	return nil
}

// Put adds entries under a path, making whatever is missing on the way.
func (v *Value) Put(path []string, entries ...Entry) error {
	for len(path) > 0 && v.Get(path[0]) != nil {
		v, path = v.Get(path[0]), path[1:]
	}
	return v.Add(Nest(path, entries...)...)
}
