package compat

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// Severity says whether a finding stops a rollout.
type Severity string

// The severities. Only an error stops anything.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Finding is one result of a check.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity" enum:"error,warning,info"`
	Message  string   `json:"message"`
	Objects  []string `json:"objects,omitempty"`
	Remedy   string   `json:"remedy,omitempty"`
	// Firm is set where going ahead cannot work, so that it cannot be overridden.
	Firm       bool `json:"firm,omitempty"`
	Overridden bool `json:"overridden,omitempty"`
}

// objectsShown keeps a finding about a whole fleet readable; the JSON has every object.
const objectsShown = 10

func (f Finding) String() string {
	text := fmt.Sprintf("%s [%s]", f.Message, f.Rule)
	if len(f.Objects) > 0 {
		text += "\n    Objects: " + strings.Join(f.Objects[:min(len(f.Objects), objectsShown)], ", ")
	}
	if more := len(f.Objects) - objectsShown; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	if f.Remedy != "" {
		text += "\n    Remedy: " + f.Remedy
	}
	return text
}

// Blocks reports whether the finding stands in the way.
func (f Finding) Blocks() bool { return f.Severity == Error && !f.Overridden }

// Findings are the results of several checks.
type Findings []Finding

// OK reports whether nothing stands in the way.
func (fs Findings) OK() bool { return !slices.ContainsFunc(fs, Finding.Blocks) }

// Refusal returns what stands in the way as an error under a heading, or nil.
func (fs Findings) Refusal(heading string) error {
	var causes []error
	for _, f := range fs {
		if f.Blocks() {
			causes = append(causes, errors.New("  "+f.String()))
		}
	}
	if len(causes) == 0 {
		return nil
	}
	return fault.Refused.Errorf("%s:\n%w", heading, errors.Join(causes...))
}

// Override sets aside the errors of some rules. A rule that found no error is refused, as it is likely misspelt.
func (fs Findings) Override(rules []string) error {
	for _, rule := range rules {
		if err := fs.overrideRule(rule); err != nil {
			return err
		}
	}
	return nil
}

func (fs Findings) overrideRule(rule string) error {
	found := false
	for i, f := range fs {
		if f.Rule != rule || f.Severity != Error {
			continue
		}
		if f.Firm {
			return fault.Refused.Errorf("%s cannot be overridden, as the rollout could not work: %s", rule, f)
		}
		fs[i].Overridden = true
		found = true
	}
	if !found {
		return fault.Invalid.Errorf(
			"the rule %q found no error, so there is nothing to override: \"holdfast check\" lists the findings", rule)
	}
	return nil
}
