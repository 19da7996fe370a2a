package plan

import (
	"slices"

	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/version"
)

// Timeline is some releases against the components.
type Timeline struct {
	// Releases are oldest first.
	Releases []Past
	Rows     []TimelineRow
}

// TimelineRow is one component's digests over the releases.
type TimelineRow struct {
	Name string
	Bars []Bar
}

// Bar is one digest over the releases in a row that share it. With no digest, it is a gap.
type Bar struct {
	matrix.Component
	Releases int
	// Continued is set if an earlier release already had the digest.
	Continued bool
}

// Shipped returns the releases that were ever published, highest first.
func (h History) Shipped() History {
	return slices.DeleteFunc(slices.Clone(h), func(p Past) bool { return len(p.Shipped) == 0 })
}

// Timeline lays out count releases, after skipping the highest skip.
func (h History) Timeline(skip, count int) (t Timeline) {
	shipped := h.Shipped()
	skip = min(skip, len(shipped))
	end := min(skip+count, len(shipped))
	t.Releases = slices.Clone(shipped[skip:end])
	var names []string
	for _, past := range t.Releases {
		for _, entry := range past.Shipped {
			if !slices.Contains(names, entry.Name) {
				names = append(names, entry.Name)
			}
		}
	}
	slices.Reverse(t.Releases)
	for _, name := range names {
		row := TimelineRow{Name: name}
		for _, past := range t.Releases {
			entry, _ := past.Entry(name)
			if last := len(row.Bars) - 1; last >= 0 && row.Bars[last].Digest == entry.Digest {
				row.Bars[last].Releases++
				continue
			}
			row.Bars = append(row.Bars, Bar{Component: entry.Component, Releases: 1, Continued: entry.Since != past.Version.String()})
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// Savings is what was avoided, against tagging every component in every release.
type Savings struct {
	Releases int `json:"releases"`
	// Images counts each component of each release, and Kept those that needed no new image.
	Images int `json:"images"`
	Kept   int `json:"kept"`
	// Quiet counts the releases in which no image but the lead's changed, so that no workload had to restart.
	Quiet int `json:"quiet"`
}

// Savings counts over the releases that Holdfast made and that stand.
func (h History) Savings() (s Savings) {
	for _, past := range h.Below(version.Version{}) {
		if past.Imported {
			continue
		}
		s.Releases, s.Images = s.Releases+1, s.Images+len(past.Shipped)
		quiet := true
		for _, entry := range past.Shipped {
			if entry.Since != past.Version.String() {
				s.Kept++
			} else if !entry.Lead {
				quiet = false
			}
		}
		if quiet {
			s.Quiet++
		}
	}
	return s
}
