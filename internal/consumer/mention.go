package consumer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
)

// Outcome is what has become of a mention.
type Outcome string

// Every mention ends as one of these.
const (
	Edited  Outcome = "edited"
	Current Outcome = "current"
	// Left is one that is meant to stay, such as a comment or a variant.
	Left Outcome = "left"
	// Unresolved is one that is stale or may be, and cannot be edited.
	Unresolved Outcome = "error"
)

// Mention is one place at which a file names a component's image, or a tag or a digest that it has had.
type Mention struct {
	Line int `json:"line"`
	// Component is "" for the release's version.
	Component string  `json:"component"`
	Outcome   Outcome `json:"outcome"`
	// From is how it read, with its parts put together; "" if it has been added. To is how it reads after an edit.
	From string `json:"from"`
	To   string `json:"to,omitempty"`
	// Note says why it was left, or how to cure it, or what a person should know of it.
	Note string `json:"note,omitempty"`

	// isGuess is set if it does not show that the file consumes the component.
	isGuess bool
	// copied is what the file will have pulled from a registry that is not the component's own.
	copied *copied
}

// IsStale reports whether the mention is, or may be, of another release.
func (m Mention) IsStale() bool { return m.Outcome == Edited || m.Outcome == Unresolved }

func (m Mention) String() string {
	return fmt.Sprintf("line %d: %s", m.Line, m.describe())
}

func (m Mention) describe() string {
	text := cmp.Or(m.From, m.To)
	if m.Component != "" && !strings.Contains(text, "/") {
		text = strings.TrimSpace(fmt.Sprintf("%s (%s)", text, m.Component))
	}
	if m.Note != "" {
		text += ": " + m.Note
	}
	return text
}

// Remarks says what was left in a file, and what else a person should know. Mentions that are alike share a line.
func Remarks(file string, mentions []Mention) (remarks []string) {
	type remark struct{ heading, text string }
	var order []remark
	lines := map[remark][]string{}
	for _, m := range mentions {
		if m.Note == "" || m.Outcome == Unresolved {
			continue
		}
		r := remark{"Note", m.describe()}
		if m.Outcome == Left {
			r.heading = "Left"
		}
		if lines[r] == nil {
			order = append(order, r)
		}
		lines[r] = append(lines[r], strconv.Itoa(m.Line))
	}
	for _, r := range order {
		numbers := strings.Join(slices.Compact(lines[r]), ",")
		remarks = append(remarks, fmt.Sprintf("%s %s:%s: %s", r.heading, file, numbers, r.text))
	}
	return remarks
}

// located returns the mention of a reference in a file. That of an edit has the line of its tag or its digest.
func (s *settled) located() Mention {
	m := s.mention()
	m.Line = s.line()
	if version := cmp.Or(s.tag, s.digest); version != nil && s.outcome == Edited {
		m.Line = version.line()
	}
	return m
}

func (s *settled) mention() Mention {
	m := Mention{
		Component: s.component.Name,
		Outcome:   s.outcome,
		From:      show(s.Ref),
		Note:      s.note,
		isGuess:   s.isGuess && s.outcome == Left,
	}
	switch s.outcome {
	case Edited:
		m.To = show(s.spell(s.want))
		m.copied = s.copiedAs(s.want)
	case Current:
		m.copied = s.copiedAs(s.Ref)
	}
	return m
}

// show spells a reference that may lack its name.
func show(r imageref.Ref) string {
	if r.Name != "" {
		return strings.ReplaceAll(r.String(), variableMark, "${…}")
	}
	return strings.TrimPrefix(r.TagWithDigest(), "@")
}

// Change is one reference that was rewritten.
type Change struct {
	Component string `json:"component"`
	// From and To are the digests, or else the tags.
	From string `json:"from"`
	To   string `json:"to"`
	Line int    `json:"line"`
}

// Result is a pinned file.
type Result struct {
	// Text is the original if any mention is unresolved.
	Text     string
	Mentions []Mention
}

// With returns the mentions that have an outcome.
func (r Result) With(outcome Outcome) []Mention {
	return slices.DeleteFunc(slices.Clone(r.Mentions), func(m Mention) bool { return m.Outcome != outcome })
}

// IsStale reports whether any mention is.
func (r Result) IsStale() bool { return slices.ContainsFunc(r.Mentions, Mention.IsStale) }

// refuseEdits makes each stale mention an error.
func (r Result) refuseEdits(problem string) {
	for i, m := range r.Mentions {
		if m.IsStale() {
			r.Mentions[i] = Mention{Line: m.Line, Component: m.Component, Outcome: Unresolved, From: m.From, Note: problem}
		}
	}
}

// Changes returns the mentions that were edited.
func (r Result) Changes() (changes []Change) {
	for _, m := range r.With(Edited) {
		changes = append(changes, Change{Component: m.Component, From: versionIn(m.From), To: versionIn(m.To), Line: m.Line})
	}
	return changes
}

// versionIn returns the digest or else the tag in what show gives.
func versionIn(shown string) string {
	if strings.HasPrefix(shown, digestPrefix) || !strings.ContainsAny(shown, "/:@") {
		return shown
	}
	return digestOrTag(imageref.Split(shown))
}
