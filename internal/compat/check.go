package compat

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// violation is a requirement that a mix does not meet, or might not.
type violation struct {
	key     violationKey
	finding Finding
}

// violationKey is equal for the same problem in two mixes.
type violationKey struct {
	component, version string
	// The component requires either a capability, or another component in a range.
	capability          string
	other, otherVersion string
	wanted              string
	// because keeps apart two rules that ask the same for different reasons, so that users see both.
	because string
}

// Check returns what is wrong with a mix, given the capabilities from outside the project.
// What cannot be checked, for lack of a version, is a warning.
func (rules Rules) Check(mix Mix, outside []string) Findings {
	findings := Findings{}
	for _, v := range rules.violations(mix, outside) {
		findings = append(findings, v.finding)
	}
	return findings
}

func (rules Rules) violations(mix Mix, outside []string) []violation {
	var found []violation
	for _, rule := range rules {
		if !rule.appliesTo(mix) {
			continue
		}
		for _, other := range slices.Sorted(maps.Keys(rule.Requires)) {
			if !rule.Requires[other].Has(mix[other]) {
				found = append(found, rule.wrongVersion(mix, other))
			}
		}
		for _, capability := range rule.RequiresCapabilities {
			if !slices.Contains(outside, capability) && !rules.isProvidedIn(mix, capability) {
				found = append(found, rule.missingCapability(mix, capability, rules.providers(capability)))
			}
		}
	}
	return found
}

// newViolation returns an error about the rule's component. The problem is the rest of a sentence that starts with it.
func (r Rule) newViolation(mix Mix, problem string) violation {
	subject := r.Component + " " + mix[r.Component]
	return violation{
		key: violationKey{component: r.Component, version: mix[r.Component], because: strings.TrimSpace(r.Because)},
		finding: Finding{
			Rule:     r.id(),
			Severity: Error,
			Message:  strings.TrimSpace(subject + " " + problem + " " + r.Because),
			Objects:  []string{subject},
		},
	}
}

func (r Rule) wrongVersion(mix Mix, other string) violation {
	wanted := r.Requires[other]
	var v violation
	if mix.knows(other) {
		v = r.newViolation(mix, fmt.Sprintf("requires %s %s, but is with %s %s.", other, wanted, other, mix[other]))
		v.finding.Remedy = fmt.Sprintf("Use a version of %s in %s.", other, wanted)
		v.key.otherVersion = mix[other]
	} else {
		v = r.newViolation(mix, fmt.Sprintf("requires %s %s, whose version is not known here.", other, wanted))
		v.finding.Severity = Warning
		v.finding.Remedy = "Give its version to have this checked."
	}
	v.key.other = other
	v.key.wanted = wanted.String()
	return v
}

func (r Rule) missingCapability(mix Mix, capability string, providers Rules) violation {
	v := r.newViolation(mix, fmt.Sprintf("requires %s, which nothing here provides.", capability))
	v.key.capability = capability
	var sources []string
	for _, p := range providers {
		present := cmp.Or(mix[p.Component], "unknown")
		sources = append(sources, fmt.Sprintf("%s %s (here %s)", p.Component, p.Versions, present))
		if !mix.knows(p.Component) {
			v.finding.Severity = Warning
		}
	}
	sources = append(sources, `an environment that lists it under "provides"`)
	v.finding.Remedy = "It comes from " + strings.Join(sources, ", or ") + "."
	return v
}
