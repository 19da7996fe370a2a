package compat

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Move is components that change together, during the waves from First to Last, counted from 0.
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

// CheckPartWay returns the mixes that exist during a rollout from one mix to another.
// The findings are the errors that those have, and neither end has. Each is reported once.
func (rules Rules) CheckPartWay(from, to Mix, moves []Move, outside []string) (mixes []PartWay, findings Findings) {
	known := map[violationKey]bool{}
	for _, v := range slices.Concat(rules.violations(from, outside), rules.violations(to, outside)) {
		known[v.key] = true
	}
	for i, move := range moves {
		mix := mixAtStartOf(i, moves, from, to)
		if maps.Equal(mix, to) {
			continue
		}
		mixes = append(mixes, PartWay{Wave: move.First + 1, Mix: mix})
		for _, v := range rules.violations(mix, outside) {
			if v.finding.Severity == Error && !known[v.key] {
				known[v.key] = true
				findings = append(findings, move.partWayFinding(v.finding))
			}
		}
	}
	return mixes, findings
}

// mixAtStartOf returns what the new versions of one move meet: the old versions of every move that has not ended.
func mixAtStartOf(index int, moves []Move, from, to Mix) Mix {
	mix := maps.Clone(to)
	for i, other := range moves {
		hasEnded := other.Last < moves[index].First
		if i == index || hasEnded {
			continue
		}
		for _, name := range other.Components {
			mix[name] = from[name]
		}
	}
	return mix
}

// partWayFinding restates an error as one that the move brings about.
func (m Move) partWayFinding(f Finding) Finding {
	f.Rule = "part-way"
	components := strings.Join(m.Components, " and ")
	f.Message = fmt.Sprintf("From wave %d, when %s changes: %s", m.First+1, components, f.Message)
	f.Remedy = "Order the components with \"needs\", or go through a release that works with both."
	if m.IsController {
		// A controller has to go first, and held pods keep the template that the old one wrote.
		f.Severity = Warning
		f.Remedy = "Held pods keep what the old controller gave them. " +
			"If the two cannot run side by side at all, go through a release that works with both."
	}
	return f
}
