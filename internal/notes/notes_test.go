package notes

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
)

func TestTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"Fix the build":                     "Fix the build",
		"cc @org/team, closes #12":          "cc `@org/team,` closes `#12`",
		"[x](https://example.com) **bold**": "`[x](https://example.com)` \\*\\*bold\\*\\*",
		"<script>\n# heading":               `\<script\> \# heading`,
		"` @someone `":                      "\\` `@someone` \\`",
		"@a`b":                              "`@a'b`",
	} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNotesFitAGitHubRelease(t *testing.T) {
	section := Section{Component: matrix.Component{Name: "a"}, Since: "v1"}
	for range 5000 {
		section.Commits = append(section.Commits, plan.Change{Subject: strings.Repeat("*", 1000)})
	}
	if text := Render("v1", []Section{section, section}); len(text) > 125_000 || strings.Count(text, " more\n") != 2 {
		t.Errorf("the notes have %d bytes", len(text))
	}
}
