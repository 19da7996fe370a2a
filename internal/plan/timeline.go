package plan

import (
	"slices"

	"github.com/holdfast-release/holdfast/internal/matrix"
)

// Timeline is a table with a column for each of some releases and a row for each component.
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

// Bar is one digest over the consecutive releases that share it. It has no digest where they lack the component.
type Bar struct {
	matrix.Component
	Releases int
	// Continued is set if an earlier release already had the digest.
	Continued bool
}

// Timeline lays out count releases, after skipping the highest skip.
func (h History) Timeline(skip, count int) Timeline {
	shipped := h.Shipped()
	start := min(skip, len(shipped))
	end := min(start+count, len(shipped))
	highestFirst := shipped[start:end]

	t := Timeline{Releases: slices.Clone(highestFirst)}
	slices.Reverse(t.Releases)
	for _, name := range highestFirst.componentNames() {
		t.Rows = append(t.Rows, TimelineRow{Name: name, Bars: bars(name, t.Releases)})
	}
	return t
}

func (h History) componentNames() []string {
	var names []string
	for _, past := range h {
		for _, entry := range past.Shipped {
			if !slices.Contains(names, entry.Name) {
				names = append(names, entry.Name)
			}
		}
	}
	return names
}

func bars(component string, releases []Past) []Bar {
	var row []Bar
	for _, past := range releases {
		entry, _ := past.Entry(component)
		if last := len(row) - 1; last >= 0 && row[last].Digest == entry.Digest {
			row[last].Releases++
			continue
		}
		row = append(row, Bar{Component: entry.Component, Releases: 1, Continued: !past.introduced(entry)})
	}
	return row
}
