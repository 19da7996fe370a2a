package notes

import (
	"regexp"
	"strings"
	"unicode"
)

// autolink is what GitHub turns into a link even when it is escaped: mentions, issue numbers, addresses and emoji.
var autolink = regexp.MustCompile(`\S*(?:[@#]\w|://|www\.|GH-\d|:\w+:)\S*`)

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~$#]|^[-+=]")

// Escape makes a line of outside text inert in GitHub's Markdown.
func Escape(text string) string {
	text = strings.Join(strings.FieldsFunc(text, isInvisible), " ")
	var out strings.Builder
	done := 0
	for _, match := range autolink.FindAllStringIndex(text, -1) {
		start, end := match[0], match[1]
		out.WriteString(escapeMarkup(text[done:start]))
		out.WriteString(codeSpan(text[start:end]))
		done = end
	}
	out.WriteString(escapeMarkup(text[done:]))
	return out.String()
}

func isInvisible(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// codeSpan replaces backticks, as one would end the span.
func codeSpan(text string) string { return "`" + strings.ReplaceAll(text, "`", "'") + "`" }

func escapeMarkup(text string) string { return markup.ReplaceAllString(text, `\$0`) }
