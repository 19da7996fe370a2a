package compat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/version"
)

// Upgrade forbids the direct move from some releases to others. With Via, a path must stop at one of those.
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

// forbids reports whether the rule forbids one hop of a path that ends at a goal.
func (u Upgrade) forbids(from, to, goal string) bool {
	if !u.From.Has(from) {
		return false
	}
	if u.Via == "" {
		return u.To.Has(to)
	}
	if !u.To.Has(goal) || u.Via.Has(from) || u.Via.Has(to) {
		return false
	}
	// Until it has stopped in Via, a path may neither enter To nor leave From.
	return u.To.Has(to) || !u.From.Has(to)
}

func (u Upgrade) reversed() Upgrade {
	u.From, u.To = u.To, u.From
	return u
}

// forbidding returns the first rule that forbids one hop of a path that ends at a goal.
func (us Upgrades) forbidding(from, to, goal string) (Upgrade, bool) {
	isDowngrade := compare(to, from) < 0
	for _, u := range us {
		// What an upgrade cannot skip, a downgrade cannot skip either.
		if u.forbids(from, to, goal) || (isDowngrade && u.reversed().forbids(from, to, goal)) {
			return u, true
		}
	}
	return Upgrade{}, false
}

// Path returns the shortest allowed path between two releases, with both ends, or nil.
// It stops only at releases that lie between them.
func (us Upgrades) Path(from, to string, releases []string) []string {
	direction := compare(to, from)
	if direction == 0 {
		return []string{to}
	}
	between := slices.DeleteFunc(slices.Clone(releases), func(v string) bool {
		return compare(v, from) != direction || compare(to, v) != direction
	})
	// Of equally short paths, the one through the highest release is found first, as that has the most fixes.
	slices.SortFunc(between, func(a, b string) int { return compare(b, a) })
	stops := append([]string{to}, between...)

	// The search is breadth first.
	reached := map[string]bool{}
	queue := [][]string{{from}}
	for len(queue) > 0 {
		path := queue[0]
		queue = queue[1:]
		last := path[len(path)-1]
		for _, next := range stops {
			if reached[next] || compare(next, last) != direction {
				continue
			}
			if _, forbidden := us.forbidding(last, next, to); forbidden {
				continue
			}
			longer := append(slices.Clone(path), next)
			if next == to {
				return longer
			}
			reached[next] = true
			queue = append(queue, longer)
		}
	}
	return nil
}

// Check returns why one release cannot follow another directly, if so.
func (us Upgrades) Check(from, to string, releases []string) Findings {
	u, forbidden := us.forbidding(from, to, to)
	if !forbidden || compare(from, to) == 0 {
		return nil
	}
	f := Finding{
		Rule:     "upgrade-path",
		Severity: Error,
		Message:  strings.TrimSpace(fmt.Sprintf("%s cannot follow %s directly. %s", to, from, u.Because)),
		Objects:  []string{from, to},
	}
	path := us.Path(from, to, releases)
	switch {
	case path != nil:
		f.Remedy = "Go " + strings.Join(path, ", then ") + "."
	case u.Via != "":
		f.Remedy = fmt.Sprintf("No way leads there: publish a release in %s to stop at.", u.Via)
	default:
		f.Remedy = "No published release lies on an allowed way there."
	}
	return Findings{f}
}
