package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/holdfast-release/holdfast/internal/consumer"
	"github.com/holdfast-release/holdfast/internal/pinfiles"
)

// pinReport is what pin prints.
type pinReport struct {
	// File is the first path that was given.
	File    string `json:"file"`
	Version string `json:"version"`
	// Stale is set if anything was to be edited, or could not be. Written is set if the edits were made.
	Stale   bool               `json:"stale"`
	Written bool               `json:"written"`
	Changes []pinChange        `json:"changes"`
	Files   []pinfiles.File    `json:"files"`
	Skipped []pinfiles.Skipped `json:"skipped"`

	paths []string
	edit  pinfiles.Edit
}

type pinChange struct {
	consumer.Change
	File string `json:"file"`
}

func newPinReport(paths []string, version string, edit pinfiles.Edit) pinReport {
	r := pinReport{
		File:    paths[0],
		Version: version,
		Changes: []pinChange{},
		Files:   edit.Files,
		Skipped: edit.Skipped,
		paths:   paths,
		edit:    edit,
	}
	for _, f := range edit.Files {
		for _, change := range f.Changes() {
			r.Changes = append(r.Changes, pinChange{change, f.Path})
		}
	}
	r.Stale = len(r.Changes) > 0 || edit.Unresolved != nil
	return r
}

func (p *page) pinned(r pinReport, flags pinFlags) {
	if r.edit.Unresolved != nil && !flags.check && !flags.dryRun {
		return // Nothing was done, and the error says why.
	}
	for _, c := range r.Changes {
		p.line("%s\t%s\t->\t%s\t%s:%d", cmp.Or(c.Component, "version"), cmp.Or(c.From, "(none)"), c.To, c.File, c.Line)
	}
	for _, f := range r.Files {
		for _, remark := range consumer.Remarks(f.Path, f.Mentions) {
			p.line("%s", remark)
		}
	}
	for _, skipped := range r.Skipped {
		p.line("Skipped %s: %s", skipped.Path, skipped.Reason)
	}
	p.line("%s", r.summary())
}

func (r pinReport) summary() string {
	left := r.edit.Count(consumer.Left)
	if r.Stale {
		verb := "stale"
		if r.Written {
			verb = "edited"
		}
		text := fmt.Sprintf("%s: %d %s, %d current, %d left", r.Version, len(r.Changes), verb,
			r.edit.Count(consumer.Current), left)
		if unresolved := r.edit.Count(consumer.Unresolved); unresolved > 0 {
			text += fmt.Sprintf(", %d that cannot be pinned", unresolved)
		}
		return text + "."
	}
	text := fmt.Sprintf("%s already matches %s", r.File, r.Version)
	switch {
	case r.edit.Count(consumer.Current) == 0:
		return fmt.Sprintf("Nothing there is to be pinned to %s: every mention was left.", r.Version)
	case len(r.paths) > 1:
		text = fmt.Sprintf("Each of the %d paths already matches %s", len(r.paths), r.Version)
	}
	if left+len(r.Skipped) > 0 {
		text += ", apart from what is named above"
	}
	return text + "."
}

// printDiffs keeps tabs and line ends, so that the output can be applied. A terminal gets no control characters.
func (h *program) printDiffs(edit pinfiles.Edit) {
	file, isFile := h.stdout.(*os.File)
	isTerminal := isFile && term.IsTerminal(int(file.Fd()))
	for _, f := range edit.Files {
		diff := f.Diff
		if isTerminal {
			diff = printable(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(diff))
		}
		fmt.Fprint(h.stdout, diff)
	}
}
