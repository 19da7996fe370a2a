package waves

import (
	"slices"

	"github.com/holdfast-release/holdfast/internal/compat"
)

// Moves says in which waves each component changes. Components that change in the same pods move as one.
func (i Impact) Moves() []compat.Move {
	changes := map[string][]Change{}
	for _, e := range i.Workloads {
		changes[e.Key()] = e.Changes
	}
	var moves []compat.Move
	for n, wave := range i.Waves {
		for _, key := range wave.Workloads {
			move := compat.Move{First: n, Last: n, IsController: wave.Role == Controller}
			for _, change := range changes[key] {
				move.Components = append(move.Components, change.Component)
			}
			if len(move.Components) > 0 {
				moves = addMove(moves, move)
			}
		}
	}
	return moves
}

// addMove appends a move, and merges into it the earlier ones that share a component with it.
func addMove(moves []compat.Move, move compat.Move) []compat.Move {
	isInMove := func(component string) bool { return slices.Contains(move.Components, component) }
	var separate []compat.Move
	for _, earlier := range moves {
		if !slices.ContainsFunc(earlier.Components, isInMove) {
			separate = append(separate, earlier)
			continue
		}
		move.Components = append(move.Components, earlier.Components...)
		move.First = min(move.First, earlier.First)
	}
	slices.Sort(move.Components)
	move.Components = slices.Compact(move.Components)
	return append(separate, move)
}
