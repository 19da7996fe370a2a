package waves

import (
	"slices"

	"github.com/holdfast-release/holdfast/internal/compat"
)

// Moves says in which waves each component changes. Components that change in the same pods move as one.
func (i Impact) Moves() []compat.Move {
	effects := map[string]Effect{}
	for _, e := range i.Workloads {
		effects[e.Key()] = e
	}
	var moves []compat.Move
	for n, wave := range i.Waves {
		for _, key := range wave.Workloads {
			move := compat.Move{First: n, Last: n, IsController: wave.Role == Controller}
			for _, change := range effects[key].Changes {
				move.Components = append(move.Components, change.Component)
			}
			moves = slices.DeleteFunc(moves, func(earlier compat.Move) bool {
				shared := slices.ContainsFunc(earlier.Components, func(name string) bool { return slices.Contains(move.Components, name) })
				if shared {
					move.Components, move.First = append(move.Components, earlier.Components...), min(move.First, earlier.First)
				}
				return shared
			})
			if slices.Sort(move.Components); len(move.Components) > 0 {
				move.Components = slices.Compact(move.Components)
				moves = append(moves, move)
			}
		}
	}
	return moves
}
