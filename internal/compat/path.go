package compat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/version"
)

// Upgrade bars the direct move from some releases to others. With Via, the way must stop at one of those.
type Upgrade struct {
	From    Range  `yaml:"from"`
	To      Range  `yaml:"to"`
	Via     Range  `yaml:"via"`
	Because string `yaml:"because"`
}

// Upgrades are a project's rules on moves between releases.
type Upgrades []Upgrade

func compare(a, b string) int {
	x, _ := version.Parse(a) // Releases have been parsed before.
	y, _ := version.Parse(b)
	return x.Compare(y)
}

// bars returns the rule that forbids a hop, on the way to a goal.
func (us Upgrades) bars(from, to, goal string) (Upgrade, bool) {
	for _, u := range us {
		sides := [][2]Range{{u.From, u.To}}
		if compare(to, from) < 0 {
			// What cannot be skipped on the way up cannot be on the way down.
			sides = append(sides, [2]Range{u.To, u.From})
		}
		for _, side := range sides {
			start, end := side[0], side[1]
			switch {
			case !start.Has(from):
			case u.Via == "" && end.Has(to), u.Via != "" && end.Has(goal) && !u.Via.Has(from) && !u.Via.Has(to) && (end.Has(to) || !start.Has(to)):
				return u, true
			}
		}
	}
	return Upgrade{}, false
}

// Path returns the shortest way between two releases, both included, that stops only at others between them; or nil.
func (us Upgrades) Path(from, to string, releases []string) []string {
	direction := compare(to, from)
	if direction == 0 {
		return []string{to}
	}
	stops := slices.DeleteFunc(slices.Clone(releases), func(v string) bool { return compare(v, from) != direction || compare(to, v) != direction })
	// Of ways that are equally short, that through the highest stop is found first, as it has the most fixes.
	slices.SortFunc(stops, func(a, b string) int { return compare(b, a) })
	stops = slices.Insert(stops, 0, to)
	reached := map[string]bool{}
	for ways := [][]string{{from}}; len(ways) > 0; ways = ways[1:] {
		at := ways[0][len(ways[0])-1]
		for _, next := range stops {
			if _, barred := us.bars(at, next, to); barred || reached[next] || compare(next, at) != direction {
				continue
			}
			way := append(slices.Clone(ways[0]), next)
			if next == to {
				return way
			}
			reached[next], ways = true, append(ways, way)
		}
	}
	return nil
}

// Check returns why one release cannot follow another directly, if so.
func (us Upgrades) Check(from, to string, releases []string) Findings {
	u, barred := us.bars(from, to, to)
	if !barred || compare(from, to) == 0 {
		return nil
	}
	f := Finding{Rule: "upgrade-path", Severity: Error, Objects: []string{from, to}, Message: strings.TrimSpace(fmt.Sprintf("%s cannot follow %s directly. %s", to, from, u.Because))}
	switch path := us.Path(from, to, releases); {
	case path != nil:
		f.Remedy = "Go " + strings.Join(path, ", then ") + "."
	case u.Via != "":
		f.Remedy = fmt.Sprintf("No way leads there: publish a release in %s to stop at.", u.Via)
	default:
		f.Remedy = "No published release lies on an allowed way there."
	}
	return Findings{f}
}
