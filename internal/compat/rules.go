// Package compat says, from plain values, which versions work together and which upgrades are allowed.
//
// A team declares rules once, and CI reports test results for sets of digests.
// Everything else is derived: the findings for a mix of versions, the mixes
// that exist part-way through a rollout, the way from one release to another,
// and the grid of every pair.
package compat

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/version"
)

// Rule says what some versions of a component need and offer.
type Rule struct {
	Name                 string           `yaml:"name"`
	Component            string           `yaml:"component"`
	Versions             Range            `yaml:"versions"`
	Requires             map[string]Range `yaml:"requires"`
	RequiresCapabilities []string         `yaml:"requiresCapabilities"`
	Provides             []string         `yaml:"provides"`
	Because              string           `yaml:"because"`
}

func (r Rule) id() string { return cmp.Or(r.Name, "compatibility") }

// Rules are a project's rules.
type Rules []Rule

// Mix is a version for each of some components.
type Mix map[string]string

// MixOf returns the versions that a release ships.
func MixOf(m matrix.Matrix) Mix {
	mix := Mix{}
	for _, c := range m.Components {
		mix[c.Name] = c.Tag
	}
	return mix
}

func (m Mix) knows(component string) bool {
	_, err := version.Parse(m[component])
	return err == nil
}

func (r Rule) appliesTo(mix Mix) bool {
	return mix.knows(r.Component) && r.Versions.Has(mix[r.Component])
}

// Check returns what is wrong with a mix, given the capabilities from outside the project.
// What cannot be judged, for lack of a version, is a warning.
func (rules Rules) Check(mix Mix, outside []string) Findings {
	findings := Findings{}
	for _, rule := range rules {
		if !rule.appliesTo(mix) {
			continue
		}
		subject := rule.Component + " " + mix[rule.Component]
		report := func(severity Severity, remedy, format string, args ...any) {
			message := strings.TrimSpace(subject + " " + fmt.Sprintf(format, args...) + " " + rule.Because)
			findings = append(findings, Finding{Rule: rule.id(), Severity: severity, Message: message, Objects: []string{subject}, Remedy: remedy})
		}
		for _, other := range slices.Sorted(maps.Keys(rule.Requires)) {
			switch wanted := rule.Requires[other]; {
			case !mix.knows(other):
				report(Warning, "Give its version to have this checked.", "requires %s %s, whose version is not known here.", other, wanted)
			case !wanted.Has(mix[other]):
				report(Error, fmt.Sprintf("Use a version of %s in %s.", other, wanted), "requires %s %s, but is with %s %s.", other, wanted, other, mix[other])
			}
		}
		for _, capability := range rule.RequiresCapabilities {
			providers := rules.providers(capability)
			if slices.Contains(outside, capability) || slices.ContainsFunc(providers, func(p Rule) bool { return p.appliesTo(mix) }) {
				continue
			}
			severity, sources := Error, []string{}
			for _, p := range providers {
				if sources = append(sources, fmt.Sprintf("%s %s (here %s)", p.Component, p.Versions, cmp.Or(mix[p.Component], "unknown"))); !mix.knows(p.Component) {
					severity = Warning
				}
			}
			report(severity, "It comes from "+strings.Join(append(sources, "an environment that lists it under \"provides\""), ", or ")+".",
				"requires %s, which nothing here provides.", capability)
		}
	}
	return findings
}

func (rules Rules) providers(capability string) Rules {
	return slices.DeleteFunc(slices.Clone(rules), func(r Rule) bool { return !slices.Contains(r.Provides, capability) })
}

// Offers reports whether any version of any component provides a capability.
func (rules Rules) Offers(capability string) bool { return len(rules.providers(capability)) > 0 }
