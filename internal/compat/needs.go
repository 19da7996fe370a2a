package compat

import (
	"maps"
	"slices"
)

// Depths numbers components so that each is deeper than all that it needs.
// If the needs form a cycle, it returns that instead, as a list that starts and ends with the same name.
func Depths(needs map[string][]string) (depths map[string]int, cycle []string) {
	depths = map[string]int{}
	// visit sets a component's depth, or returns a cycle. The path is the components that led to it.
	var visit func(name string, path []string) []string
	visit = func(name string, path []string) []string {
		seenAt := slices.Index(path, name)
		path = append(slices.Clone(path), name)
		if seenAt >= 0 {
			return path[seenAt:]
		}
		if _, done := depths[name]; done {
			return nil
		}
		depth := 0
		for _, needed := range needs[name] {
			if cycle := visit(needed, path); cycle != nil {
				return cycle
			}
			depth = max(depth, depths[needed]+1)
		}
		depths[name] = depth
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(needs)) {
		if cycle := visit(name, nil); cycle != nil {
			return nil, cycle
		}
	}
	return depths, nil
}
