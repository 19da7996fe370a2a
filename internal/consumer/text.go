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
	text, component, field string
	expression             *regexp.Regexp
}

var placeholder = regexp.MustCompile(`\{\{\s*(?:version|([A-Za-z0-9][\w.-]*)\.(tag|digest|image))\s*\}\}`)

// tagText tries a version first, which stops before a file's extension or a platform's name.
const tagText = `v?\d+\.\d+\.\d+(?:-(?i:alpha|beta|rc|preview|pre|dev|snapshot|hotfix|patch)(?:(?:[.-]?\d+)+|\b))?|\w(?:[\w.-]*\w)?`

var fieldText = map[string]string{"": tagText, "tag": tagText, "digest": `sha256:[0-9a-f]{64}`, "image": `[a-z0-9][\w./:@-]*\w`}

// ParsePattern reads text such as `VERSION="{{version}}"` or `rest-proxy:{{rest-proxy.tag}}`.
func ParsePattern(text string) (Pattern, error) {
	found := placeholder.FindAllStringSubmatch(text, -1)
	if len(found) != 1 || strings.TrimSpace(text) == found[0][0] {
		return Pattern{}, fmt.Errorf("the pattern %q needs some text around exactly one of {{version}}, {{COMPONENT.tag}}, {{COMPONENT.digest}} and {{COMPONENT.image}}", text)
	}
	p := Pattern{text: text, component: found[0][1], field: found[0][2]}
	before, after, _ := strings.Cut(text, found[0][0])
	var err error
	p.expression, err = regexp.Compile(regexp.QuoteMeta(before) + "(" + fieldText[p.field] + ")" + regexp.QuoteMeta(after))
	return p, err
}

// Component returns the component that the pattern names, or "" for the release's version.
func (p Pattern) Component() string { return p.component }

func (p *pinner) plainText() error {
	for _, pattern := range p.Patterns {
		var known bool
		if p.component, known = p.matrix.Find(pattern.component); !known && pattern.component != "" {
			return fmt.Errorf("the pattern %q names %s, which is not in the release", pattern.text, pattern.component)
		}
		matches := pattern.expression.FindAllStringSubmatchIndex(p.Text, -1)
		if len(matches) == 0 {
			return fmt.Errorf("the pattern %q matches nothing", pattern.text)
		}
		p.found = true
		for _, at := range slices.Backward(matches) {
			want := p.replacement(pattern, p.Text[at[2]:at[3]])
			p.Text = p.Text[:at[2]] + want + p.Text[at[3]:]
			// What is not found again whole would leave its end behind at the next run.
			if again := pattern.expression.FindStringSubmatch(p.Text[at[0]:]); again == nil || again[1] != want {
				return fmt.Errorf("line %d: the pattern %q cannot tell where %s ends: add the text that follows it", 1+strings.Count(p.Text[:at[2]], "\n"), pattern.text, want)
			}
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
		if want = p.component.WrittenTag(); p.component.HasTag(current) {
			return current
		}
	}
	if want != current {
		p.Changes = append(p.Changes, Change{Component: pattern.component, From: current, To: want})
	}
	return want
}
