package compat

import (
	"maps"
	"slices"
)

// Depths numbers components so that each is deeper than all that it needs. With a cycle it returns that, from a name to itself.
func Depths(needs map[string][]string) (depths map[string]int, cycle []string) {
	depths = map[string]int{}
	var visit func(trail []string) []string
	visit = func(trail []string) []string {
		name, depth := trail[len(trail)-1], 0
		if at := slices.Index(trail, name); at < len(trail)-1 {
			return trail[at:]
		}
		if _, done := depths[name]; done {
			return nil
		}
		for _, needed := range needs[name] {
			if cycle := visit(append(slices.Clone(trail), needed)); cycle != nil {
				return cycle
			}
			depth = max(depth, depths[needed]+1)
		}
		depths[name] = depth
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(needs)) {
		if cycle := visit([]string{name}); cycle != nil {
			return nil, cycle
		}
	}
	return depths, nil
}
