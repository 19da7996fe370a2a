package yamledit

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Set changes a scalar, and keeps its kind of quotes unless it needs some.
func (v *Value) Set(text string) error {
	if v.Text() == text && v.node.Tag == "!!str" {
		return nil
	}
	if err := v.Editable(); err != nil {
		return err
	}
	return v.set(text)
}

func (v *Value) set(text string) error {
	if v.node.Style&yaml.LiteralStyle != 0 {
		v.setBlock(text)
	} else if err := v.setInline(text); err != nil {
		return err
	}
	v.node.Value = text
	v.node.Tag = "!!str"
	return nil
}

func (v *Value) setInline(text string) error {
	start, end, err := v.file.span(v.node)
	if err != nil {
		return v.Errorf("this value is not a single line or a \"|\" block, so it cannot be edited safely")
	}
	if start == end {
		// The key has no value, so a space must follow its colon.
		v.splice(start, end, " "+quote(text, 0))
	} else {
		v.splice(start, end, quote(text, v.node.Style))
	}
	return nil
}

// setBlock rewrites only the lines of a "|" block that differ.
func (v *Value) setBlock(text string) {
	f := v.file
	oldLines := splitLines(v.node.Value)
	newLines := splitLines(text)
	indent := v.blockIndent(oldLines)
	head, tail := commonEnds(oldLines, newLines)

	// Each line is written after its break, so that a file with no final break keeps none.
	var replacement strings.Builder
	for _, line := range newLines[head : len(newLines)-tail] {
		replacement.WriteString(f.lineBreak())
		if line != "" {
			replacement.WriteString(indent + line)
		}
	}
	// The node's own line is that of the "|".
	start := f.endOfLine(v.node.Line + head)
	end := f.endOfLine(v.node.Line + len(oldLines) - tail)
	v.splice(start, end, replacement.String())
}

// blockIndent returns the indentation that the file gives the lines of a "|" block.
func (v *Value) blockIndent(lines []string) string {
	for i, line := range lines {
		if strings.TrimSpace(line) != "" {
			return strings.TrimSuffix(v.file.lineText(v.node.Line+1+i), line)
		}
	}
	return strings.Repeat(" ", cmp.Or(v.key, v.node).Column+1)
}

// splitLines returns the lines of a text without their breaks.
func splitLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}

// commonEnds counts the lines that two texts share at their start, and then at their end.
func commonEnds(a, b []string) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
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

// Remove takes a scalar entry out of its mapping.
func (v *Value) Remove() error {
	if err := v.Editable(); err != nil {
		return err
	}
	f := v.file
	siblings := v.parent.node.Content // Keys and values, in turn.
	_, valueEnd, err := f.span(v.node)
	if isOnlyEntry := len(siblings) == 2; err != nil || isOnlyEntry {
		return v.Errorf("this entry cannot be removed safely")
	}
	at := slices.Index(siblings, v.key)
	keyStart := f.offset(v.key)
	startsLine := strings.TrimSpace(f.text[f.lineStart(v.key.Line):keyStart]) == ""
	switch {
	case !v.inFlow() && startsLine && v.key.Line > 1:
		// The whole line goes, with its comment and the break before it.
		v.splice(f.endOfLine(v.key.Line-1), f.lineEnd(valueEnd), "")
	case at+2 < len(siblings):
		// The next key takes its place.
		v.splice(keyStart, f.offset(siblings[at+2]), "")
	default:
		// The last entry inside braces goes with the comma before it.
		v.splice(strings.LastIndexByte(f.text[:keyStart], ','), valueEnd, "")
	}
	v.parent.node.Content = slices.Delete(siblings, at, at+2)
	return nil
}
