package compat

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Move is components that change together, from one wave to another.
type Move struct {
	Components   []string
	First, Last  int
	IsController bool
}

// PartWay is a mix that exists during a rollout.
type PartWay struct {
	// Wave is when it first exists, counted from 1.
	Wave int `json:"wave"`
	Mix  Mix `json:"mix"`
}

// CheckPartWay returns the mixes between two others, and what is wrong with them but with neither end.
// When a move begins, its new versions meet the old ones of every move that has not ended.
func (rules Rules) CheckPartWay(from, to Mix, moves []Move, outside []string) (mixes []PartWay, findings Findings) {
	known := slices.Concat(rules.Check(from, outside), rules.Check(to, outside))
	for i, move := range moves {
		mix := maps.Clone(to)
		for j, other := range moves {
			for _, name := range other.Components {
				if j != i && other.Last >= move.First {
					mix[name] = from[name]
				}
			}
		}
		if maps.Equal(mix, to) {
			continue
		}
		mixes = append(mixes, PartWay{Wave: move.First + 1, Mix: mix})
		for _, f := range rules.Check(mix, outside) {
			if f.Severity != Error || slices.ContainsFunc(known, func(k Finding) bool { return k.Message == f.Message }) {
				continue
			}
			known = append(known, f)
			f.Rule, f.Message = "part-way", fmt.Sprintf("From wave %d, when %s changes: %s", move.First+1, strings.Join(move.Components, " and "), f.Message)
			f.Remedy = "Order the components with \"needs\", or go through a release that works with both."
			if move.IsController {
				// A controller has to go first, and held pods keep the template that the old one wrote.
				f.Severity, f.Remedy = Warning, "Held pods keep what the old controller gave them. If the two cannot run side by side at all, go through a release that works with both."
			}
			findings = append(findings, f)
		}
	}
	return mixes, findings
}
