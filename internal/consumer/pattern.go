package consumer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/yamledit"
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

// alone is an expression for a file that holds only a value.
func alone(value string) *regexp.Regexp {
	return regexp.MustCompile(`^\x{FEFF}?\s*(` + value + `)\s*$`)
}

var (
	onlyVersion      = alone(`v?\d+\.\d+\.\d+[\w.+-]*`)
	wholeFileVersion = Pattern{text: "{{version}}", expression: onlyVersion}
)

// isOnlyVersion reports whether a file holds a version and nothing else. One with a variant's suffix is no release's.
func isOnlyVersion(text, release string) bool {
	found := onlyVersion.FindStringSubmatch(text)
	return found != nil && !IsVariant(imageref.Ref{Tag: found[1]}, matrix.Component{Tag: release})
}

// ParsePattern reads text such as `VERSION="{{version}}"` or `rest-proxy:{{rest-proxy.tag}}`.
// A placeholder by itself stands for all of a file.
func ParsePattern(text string) (Pattern, error) {
	found := placeholder.FindAllStringSubmatch(text, -1)
	if len(found) != 1 {
		return Pattern{}, fmt.Errorf("the pattern %q needs exactly one of "+
			"{{version}}, {{COMPONENT.tag}}, {{COMPONENT.digest}} and {{COMPONENT.image}}", text)
	}
	p := Pattern{text: text, component: found[0][1], field: found[0][2]}
	if strings.TrimSpace(text) == found[0][0] {
		p.expression = alone(fieldText[p.field])
		return p, nil
	}
	before, after, _ := strings.Cut(text, found[0][0])
	expression := regexp.QuoteMeta(before) + "(" + fieldText[p.field] + ")" + regexp.QuoteMeta(after)
	var err error
	p.expression, err = regexp.Compile(expression)
	return p, err
}

// Component returns the component that the pattern names, or "" for the release's version.
func (p Pattern) Component() string { return p.component }

// Matches reports whether a text has the pattern.
func (p Pattern) Matches(text string) bool { return p.expression.MatchString(text) }

// NoMatch returns the error for a pattern that nothing has.
func (p Pattern) NoMatch() error { return fmt.Errorf("the pattern %q matches nothing", p.text) }

func (p *pinner) pinPatterns(text string) (_ string, mentions []Mention, err error) {
	for _, pattern := range p.Patterns {
		var matched []Mention
		if text, matched, err = p.pinPattern(pattern, text); err != nil {
			return "", nil, err
		}
		mentions = append(mentions, matched...)
	}
	return text, mentions, nil
}

func (p *pinner) pinPattern(pattern Pattern, text string) (_ string, mentions []Mention, _ error) {
	c, known := p.matrix.Find(pattern.component)
	if !known && pattern.component != "" {
		return "", nil, fmt.Errorf("the pattern %q names %s, which is not in the release", pattern.text, pattern.component)
	}
	matches := pattern.expression.FindAllStringSubmatchIndex(text, -1)
	if len(matches) == 0 && !p.Found {
		return "", nil, pattern.NoMatch()
	}
	file := yamledit.Plain(text)
	marks := findMarks(text)
	// A pattern that only ever matches the end of longer names, in a file that was named for it, must mean those.
	meansWholeNames := p.Found || slices.ContainsFunc(matches, func(m []int) bool { return !isWithinName(text, m[0]) })
	for _, match := range matches {
		start, end := match[2], match[3]
		m := p.replacement(pattern, c, text[match[0]:start], text[start:end])
		m.Line = file.Line(start)
		var left string
		switch {
		case marks.cover(m.Line):
			left = markedNote
		case meansWholeNames && isWithinName(text, match[0]) && !p.isOnRecord(m.From):
			left = "the pattern matches only the end of its name, and no release had this version"
		case pattern.field == "tag" && end == match[1] && startsVariant(text, start, c):
			left = variantNote
		}
		if left != "" {
			m = Mention{Line: m.Line, Component: c.Name, From: m.From, Outcome: Left, Note: left}
		}
		mentions = append(mentions, m)
		if m.Outcome != Edited {
			continue
		}
		// If the pattern matches only a part of the new value, the next run would leave the rest behind.
		following := text[end:min(len(text), match[1]+maxContext)]
		again := pattern.expression.FindStringSubmatch(text[match[0]:start] + m.To + following)
		if again == nil || again[1] != m.To {
			return "", nil, fmt.Errorf("line %d: the pattern %q cannot tell where %s ends: add the text that follows it",
				m.Line, pattern.text, m.To)
		}
		file.Replace(start, end, m.To)
	}
	text, err := file.Text()
	return text, mentions, err
}

// withinName matches up to the first byte of a match that goes on with a name.
var withinName = regexp.MustCompile(`\w-?[A-Za-z0-9]$`)

// isWithinName reports whether a match starts inside a longer name, as VERSION does in KUSTOMIZE_VERSION.
func isWithinName(text string, at int) bool {
	return withinName.MatchString(text[max(0, at-2) : at+1])
}

var leadingTag = regexp.MustCompile(`^` + anyTagText)

// startsVariant is false within a file's name, such as proxy-v1.0.0-linux, whose ending is no part of a tag.
func startsVariant(text string, at int, c matrix.Component) bool {
	isInFileName := at > 0 && strings.IndexByte("-_/", text[at-1]) >= 0
	return !isInFileName && IsVariant(imageref.Ref{Tag: leadingTag.FindString(text[at:])}, c)
}

// isOnRecord reports whether any component has had a version, with or without its v.
func (p *pinner) isOnRecord(version string) bool {
	number := strings.TrimPrefix(version, "v")
	return slices.ContainsFunc(p.matrix.Components, func(c matrix.Component) bool {
		return hasHadTag(c, number) || hasHadTag(c, "v"+number) || hasHadDigest(c, version)
	})
}

// replacement returns what becomes of the text in a placeholder's place. Before is the pattern's text up to there.
func (p *pinner) replacement(pattern Pattern, c matrix.Component, before, current string) Mention {
	m := Mention{Component: c.Name, From: current, To: current}
	switch pattern.field {
	case "":
		m.To = respell(p.matrix.Version, before, current)
	case "digest":
		m.To = cmp.Or(c.Digest, current)
	case "tag":
		if !c.HasTag(current) {
			m.To = c.WrittenTag()
		}
	case "image":
		r := inlineReference(c, current)
		return (&settled{reference: r, decision: p.decide(r)}).mention()
	}
	m.Outcome = Edited
	if m.To == current {
		m.Outcome = Current
		m.To = ""
	}
	return m
}

var (
	numbered = regexp.MustCompile(`^v?\d`)
	endsInV  = regexp.MustCompile(`(?:^|[^A-Za-z])[vV]$`)
)

// respell writes a version with a v if the one that it replaces had one. After "latest", it stays as it is spelt.
func respell(version, before, current string) string {
	number := strings.TrimPrefix(version, "v")
	switch {
	case endsInV.MatchString(before):
		return number
	case !numbered.MatchString(current):
		return version
	case strings.HasPrefix(current, "v"):
		return "v" + number
	}
	return number
}
