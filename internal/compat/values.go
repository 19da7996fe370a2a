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

// AtRisk returns the value that a move between two mixes would misread, or "". An unknown start may be on either side.
func (c ChangedValue) AtRisk(from, to Mix) string {
	isNewer := c.Newer().Has(to[c.Component])
	switch {
	case !to.knows(c.Component), from.knows(c.Component) && c.Newer().Has(from[c.Component]) == isNewer:
		return ""
	case isNewer:
		return c.Value
	}
	return c.Becomes
}

// Finding reports the objects that hold a value at risk.
func (c ChangedValue) Finding(value string, objects []string) Finding {
	f := Finding{Rule: "changed-value", Severity: Error, Objects: objects, Remedy: c.Remedy, Message: strings.TrimSpace(fmt.Sprintf(
		"%s objects have %s: %s, whose meaning changes with %s %s. %s", c.Kind, c.Annotation+c.Field, value, c.Component, c.Since, c.Because))}
	if f.Remedy == "" || value != c.Value {
		f.Remedy = "Migrate or make again these objects first."
	}
	return f
}
