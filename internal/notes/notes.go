// Package notes writes release notes. Text from commits stays text: it cannot
// add a link, an image, markup or a mention.
package notes

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
)

// Section is one component, against the release that the notes compare with.
type Section struct {
	matrix.Component
	// Since is the component's tag in that release, or "" if it is new.
	Since string
	Kept  bool
	// RepoURL is the repository's web address, or "".
	RepoURL string
	Commits []plan.Change
}

const (
	// maxLength keeps the notes under GitHub's limit of 125,000 characters.
	maxLength  = 100_000
	maxSubject = 200
)

// Render returns the notes in Markdown.
func Render(since string, sections []Section) string {
	var out strings.Builder
	if since != "" {
		fmt.Fprintf(&out, "Changes since %s.\n\n", since)
	}
	out.WriteString("| Component | Image | |\n|---|---|---|\n")
	for _, s := range sections {
		state := "new"
		if s.Kept {
			state = "kept"
		}
		fmt.Fprintf(&out, "| %s | `%s:%s` | %s |\n", Escape(s.Name), s.Image, s.Tag, state)
	}
	for _, s := range sections {
		s.write(&out, maxLength/len(sections))
	}
	return out.String()
}

func (s Section) write(out *strings.Builder, room int) {
	limit := out.Len() + room
	fmt.Fprintf(out, "\n## %s\n\n", Escape(s.Name))
	switch {
	case s.Kept && len(s.Commits) > 0:
		fmt.Fprintf(out, "The image is kept, with the digest `%s`. These changes do not alter it:\n", s.Digest)
	case s.Kept:
		fmt.Fprintf(out, "The image is kept, with the digest `%s`.\n", s.Digest)
	case s.Since == "":
		fmt.Fprintf(out, "Its first image has the digest `%s`.\n", s.Digest)
	default:
		fmt.Fprintf(out, "The new image has the digest `%s`, and replaces %s.\n", s.Digest, s.Since)
	}
	if len(s.Commits) > 0 {
		out.WriteString("\n")
	}
	for i, commit := range s.Commits {
		if out.Len() > limit {
			fmt.Fprintf(out, "- and %d more\n", len(s.Commits)-i)
			break
		}
		fmt.Fprintf(out, "- %s (%s)\n", Escape(fmt.Sprintf("%.*s", maxSubject, commit.Subject)), link(s.RepoURL, commit))
	}
}

func link(repo string, commit plan.Change) string {
	address, err := url.Parse(repo)
	switch {
	case repo == "" || err != nil:
		return fmt.Sprintf("`%.7s`", commit.Commit)
	case commit.PullRequest != 0:
		return fmt.Sprintf("[#%d](%s/pull/%[1]d)", commit.PullRequest, address)
	}
	return fmt.Sprintf("[%.7s](%s/commit/%[1]s)", commit.Commit, address)
}

// active is what GitHub turns into a link even when it is escaped: mentions, issue numbers, addresses and emoji.
var active = regexp.MustCompile(`\S*(?:[@#]\w|://|www\.|GH-\d|:\w+:)\S*`)

// Escape makes a line of outside text inert in GitHub's Markdown.
func Escape(text string) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
	var out strings.Builder
	done := 0
	for _, at := range active.FindAllStringIndex(text, -1) {
		out.WriteString(escapeMarkup(text[done:at[0]]) + "`" + strings.ReplaceAll(text[at[0]:at[1]], "`", "'") + "`")
		done = at[1]
	}
	return out.String() + escapeMarkup(text[done:])
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~$#]|^[-+=]")

func escapeMarkup(text string) string { return markup.ReplaceAllString(text, `\$0`) }
