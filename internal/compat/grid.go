package compat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/matrix"
)

// Status is what is known of a pair of versions.
type Status string

// The statuses. Where several are true, the first in this order is given.
const (
	Forbidden Status = "forbidden"
	Failed    Status = "failed"
	Tested    Status = "tested"
	Shipped   Status = "shipped"
	Allowed   Status = "allowed"
	Unknown   Status = "unknown"
)

// Entry is one version of a component.
type Entry struct {
	Component string `json:"component"`
	Version   string `json:"version"`
	Digest    string `json:"digest,omitempty"`
}

// Cell is the status of a pair, with all that is behind it.
type Cell struct {
	A      Entry  `json:"a"`
	B      Entry  `json:"b"`
	Status Status `json:"status" enum:"forbidden,failed,tested,shipped,allowed,unknown"`
	// Why is one sentence for the status.
	Why      string   `json:"why"`
	Rules    []string `json:"rules,omitempty"`
	Tests    Results  `json:"tests,omitempty"`
	Releases []string `json:"releases,omitempty"`
}

// Grid has a row for each version of one component, and a column for each of another; highest first.
type Grid struct {
	Rows    string   `json:"rows"`
	Columns string   `json:"columns"`
	Cells   [][]Cell `json:"cells"`
}

// Knowledge is all that a project has declared, shipped and tested.
type Knowledge struct {
	Rules Rules
	// Outside is the capabilities that come from outside the project.
	Outside []string
	// Releases are highest first, and Results only the latest.
	Releases []matrix.Matrix
	Results  Results
}

// Versions returns the released versions of a component, highest first.
func (k Knowledge) Versions(component string) (entries []Entry) {
	for _, release := range k.Releases {
		if c, ok := release.Find(component); ok && !slices.ContainsFunc(entries, func(e Entry) bool { return e.Version == c.Tag }) {
			entries = append(entries, Entry{Component: component, Version: c.Tag, Digest: c.Digest})
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return compare(b.Version, a.Version) })
	return entries
}

// Entry returns a version of a component, with its digest if it was released.
func (k Knowledge) Entry(component, version string) Entry {
	for _, entry := range k.Versions(component) {
		if compare(entry.Version, version) == 0 {
			return entry
		}
	}
	return Entry{Component: component, Version: version}
}

// Grid returns the highest versions of two components against each other.
func (k Knowledge) Grid(rows, columns string, versions int) Grid {
	grid, down, across := Grid{Rows: rows, Columns: columns, Cells: [][]Cell{}}, k.Versions(rows), k.Versions(columns)
	for _, a := range down[:min(len(down), versions)] {
		var cells []Cell
		for _, b := range across[:min(len(across), versions)] {
			cells = append(cells, k.Pair(a, b))
		}
		if cells != nil {
			grid.Cells = append(grid.Cells, cells)
		}
	}
	return grid
}

// Pair says what is known of two versions together.
func (k Knowledge) Pair(a, b Entry) Cell {
	cell, mix := Cell{A: a, B: b}, Mix{a.Component: a.Version, b.Component: b.Version}
	cell.Rules = slices.Concat(k.between(a, b), k.between(b, a))
	for _, r := range k.Results {
		if a.Digest != "" && b.Digest != "" && r.Digests[a.Component] == a.Digest && r.Digests[b.Component] == b.Digest {
			cell.Tests = append(cell.Tests, r)
		}
	}
	for _, release := range k.Releases {
		x, _ := release.Find(a.Component)
		if y, _ := release.Find(b.Component); x.Tag == a.Version && y.Tag == b.Version {
			cell.Releases = append(cell.Releases, release.Version)
		}
	}
	// What one of the two lacks whatever the other's version says nothing about the pair.
	alone := slices.Concat(k.Rules.Check(Mix{a.Component: a.Version}, k.Outside), k.Rules.Check(Mix{b.Component: b.Version}, k.Outside))
	broken := slices.DeleteFunc(k.Rules.Check(mix, k.Outside), func(f Finding) bool {
		return !f.Blocks() || slices.ContainsFunc(alone, func(other Finding) bool { return other.Blocks() && other.Message == f.Message })
	})
	failed := slices.IndexFunc(cell.Tests, func(r Result) bool { return !r.Passed })
	switch {
	case len(broken) > 0:
		cell.Status, cell.Why = Forbidden, broken[0].Message
	case failed >= 0:
		cell.Status, cell.Why = Failed, fmt.Sprintf("The test %s failed.", cell.Tests[failed].Name)
	case len(cell.Tests) > 0:
		cell.Status, cell.Why = Tested, fmt.Sprintf("The test %s passed.", cell.Tests[0].Name)
	case len(cell.Releases) > 0:
		cell.Status, cell.Why = Shipped, "They shipped together in "+strings.Join(cell.Releases, ", ")+"."
	case len(cell.Rules) > 0:
		cell.Status, cell.Why = Allowed, cell.Rules[0]
	default:
		cell.Status, cell.Why = Unknown, "No rule, test or release has both."
	}
	return cell
}

// between words the rules in which one version asks something of another.
func (k Knowledge) between(a, b Entry) (sentences []string) {
	for _, rule := range k.Rules {
		if rule.Component != a.Component || !rule.Versions.Has(a.Version) {
			continue
		}
		say := func(what string) {
			sentences = append(sentences, strings.TrimSpace(fmt.Sprintf("%s %s requires %s. %s", a.Component, rule.Versions, what, rule.Because)))
		}
		if wanted, ok := rule.Requires[b.Component]; ok {
			say(b.Component + " " + wanted.String())
		}
		for _, capability := range rule.RequiresCapabilities {
			if slices.ContainsFunc(k.Rules.providers(capability), func(p Rule) bool { return p.appliesTo(Mix{b.Component: b.Version}) }) {
				say(fmt.Sprintf("%s, which %s %s provides", capability, b.Component, b.Version))
			}
		}
	}
	return sentences
}
