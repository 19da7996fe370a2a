package yamledit

import (
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	// plainText has no character that needs quotes, inside braces or not.
	plainText = regexp.MustCompile(`^[A-Za-z0-9][\w./:@-]*$`)
	// looksTyped might read as a boolean, a null, a number or a date, in YAML 1.1 or 1.2.
	looksTyped = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null|[\d._:e-]+|0[xob][\da-f_]+)$`)
)

// quote writes a string in a style, or in double quotes where that style cannot hold it.
func quote(text string, style yaml.Style) string {
	switch {
	case style&yaml.SingleQuotedStyle != 0 && !strings.Contains(text, "\n"):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case style&yaml.DoubleQuotedStyle == 0 && !needsQuotes(text):
		return text
	}
	return strconv.Quote(text)
}

// escape writes a part of a string as it stands between a style's quotes.
func escape(text string, style yaml.Style) string {
	if style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0 {
		return text
	}
	quoted := quote(text, style)
	return quoted[1 : len(quoted)-1]
}

func needsQuotes(text string) bool { return !plainText.MatchString(text) || readsAsOtherType(text) }

func readsAsOtherType(text string) bool {
	// 1.2.3 looks like a number, but no parser reads it as one.
	isDottedVersion := strings.Count(text, ".") > 1 && !strings.Contains(text, ":")
	return looksTyped.MatchString(text) && !isDottedVersion
}
