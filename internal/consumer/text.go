package consumer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Pattern finds a version in plain text. It is literal text with one placeholder.
type Pattern struct {
	text string
	// component and field are the placeholder's. Both are "" for {{version}}.
	component, field string
	// expression has one group, which is the text in the placeholder's place.
	expression *regexp.Regexp
}

var placeholder = regexp.MustCompile(`\{\{\s*(?:version|([A-Za-z0-9][\w.-]*)\.(tag|digest|image))\s*\}\}`)

const (
	preReleaseText = `-(?i:alpha|beta|rc|preview|pre|dev|snapshot|hotfix|patch)(?:(?:[.-]?\d+)+|\b)`
	// versionText stops before a file's extension or a platform's name, so it is tried before anyTagText.
	versionText = `v?\d+\.\d+\.\d+(?:` + preReleaseText + `)?`
	anyTagText  = `\w(?:[\w.-]*\w)?`
	tagText     = versionText + `|` + anyTagText
)

// fieldText is what each field of a placeholder matches.
var fieldText = map[string]string{
	"":       tagText,
	"tag":    tagText,
	"digest": `sha256:[0-9a-f]{64}`,
	"image":  `[a-z0-9][\w./:@-]*\w`,
}

// ParsePattern reads text such as `VERSION="{{version}}"` or `rest-proxy:{{rest-proxy.tag}}`.
func ParsePattern(text string) (Pattern, error) {
	found := placeholder.FindAllStringSubmatch(text, -1)
	if len(found) != 1 || strings.TrimSpace(text) == found[0][0] {
		return Pattern{}, fmt.Errorf("the pattern %q needs some text around exactly one of "+
			"{{version}}, {{COMPONENT.tag}}, {{COMPONENT.digest}} and {{COMPONENT.image}}", text)
	}
	p := Pattern{text: text, component: found[0][1], field: found[0][2]}
	before, after, _ := strings.Cut(text, found[0][0])
	expression := regexp.QuoteMeta(before) + "(" + fieldText[p.field] + ")" + regexp.QuoteMeta(after)
	var err error
	p.expression, err = regexp.Compile(expression)
	return p, err
}

// Component returns the component that the pattern names, or "" for the release's version.
func (p Pattern) Component() string { return p.component }

func (p *pinner) pinPlainText() error {
	for _, pattern := range p.Patterns {
		if err := p.pinPattern(pattern); err != nil {
			return err
		}
	}
	return nil
}

func (p *pinner) pinPattern(pattern Pattern) error {
	component, known := p.matrix.Find(pattern.component)
	if !known && pattern.component != "" {
		return fmt.Errorf("the pattern %q names %s, which is not in the release", pattern.text, pattern.component)
	}
	p.component = component
	matches := pattern.expression.FindAllStringSubmatchIndex(p.Text, -1)
	if len(matches) == 0 {
		return fmt.Errorf("the pattern %q matches nothing", pattern.text)
	}
	p.found = true
	// The last match goes first, so that the offsets of the others stay right.
	for _, match := range slices.Backward(matches) {
		matchStart := match[0]
		start, end := match[2], match[3]
		want := p.replacement(pattern, p.Text[start:end])
		p.Text = p.Text[:start] + want + p.Text[end:]
		// If the pattern matches only a part of the new value, the next run would leave the rest behind.
		again := pattern.expression.FindStringSubmatch(p.Text[matchStart:])
		if again == nil || again[1] != want {
			line := 1 + strings.Count(p.Text[:start], "\n")
			return fmt.Errorf("line %d: the pattern %q cannot tell where %s ends: add the text that follows it",
				line, pattern.text, want)
		}
	}
	return nil
}

func (p *pinner) replacement(pattern Pattern, current string) string {
	want := p.matrix.Version
	switch pattern.field {
	case "image":
		return p.pinnedString(current)
	case "digest":
		want = cmp.Or(p.component.Digest, current)
	case "tag":
		if p.component.HasTag(current) {
			return current
		}
		want = p.component.WrittenTag()
	}
	if want != current {
		p.Changes = append(p.Changes, Change{Component: pattern.component, From: current, To: want})
	}
	return want
}
