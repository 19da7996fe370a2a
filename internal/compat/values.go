package compat

import (
	"fmt"
	"strings"
)

// ChangedValue is a value in live objects whose meaning changes with a component's version.
type ChangedValue struct {
	Component string `yaml:"component"`
	// Since is the first version with the new meaning.
	Since      string `yaml:"since"`
	APIVersion string `yaml:"apiVersion"`
	Kind       string `yaml:"kind"`
	// Field is a path joined by dots. A rule has either that or Annotation.
	Field      string `yaml:"field"`
	Annotation string `yaml:"annotation"`
	Value      string `yaml:"value"`
	// Becomes is what the newer versions write in its place, if anything.
	Becomes string `yaml:"becomes"`
	Because string `yaml:"because"`
	Remedy  string `yaml:"remedy"`
}

// Newer is the versions with the new meaning.
func (c ChangedValue) Newer() Range { return Range(">=" + c.Since) }

// Path returns the keys that lead to the value.
func (c ChangedValue) Path() []string {
	if c.Annotation != "" {
		return []string{"metadata", "annotations", c.Annotation}
	}
	return strings.Split(strings.TrimPrefix(c.Field, "."), ".")
}

// AtRisk returns the value that would be misread after a move between two mixes, or "".
// If the first version is unknown, the move is taken to cross Since.
func (c ChangedValue) AtRisk(from, to Mix) string {
	if !to.knows(c.Component) {
		return ""
	}
	wasNewer := c.Newer().Has(from[c.Component])
	isNewer := c.Newer().Has(to[c.Component])
	switch {
	case from.knows(c.Component) && wasNewer == isNewer:
		return ""
	case isNewer:
		return c.Value
	}
	return c.Becomes
}

// Finding reports the objects that hold a value at risk.
func (c ChangedValue) Finding(value string, objects []string) Finding {
	message := fmt.Sprintf("%s objects have %s: %s, whose meaning changes with %s %s. %s",
		c.Kind, c.Annotation+c.Field, value, c.Component, c.Since, c.Because)
	remedy := c.Remedy
	// The rule's own remedy is for an upgrade, not for the way back.
	if remedy == "" || value != c.Value {
		remedy = "Migrate or make again these objects first."
	}
	return Finding{
		Rule:     "changed-value",
		Severity: Error,
		Message:  strings.TrimSpace(message),
		Objects:  objects,
		Remedy:   remedy,
	}
}
