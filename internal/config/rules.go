package config

import (
	"maps"
	"slices"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/version"
)

// Provided returns the capabilities that any environment provides.
// Each environment is held to its own when it is checked.
func (p *Project) Provided() (capabilities []string) {
	for _, environment := range p.Environments {
		capabilities = append(capabilities, environment.Provides...)
	}
	return capabilities
}

// rules checks what a project says about which versions may run together, and about upgrading.
func (c *checker) rules(at string, p *Project) {
	for i, rule := range p.Compatibility {
		c.rule(join(at, "compatibility", i), p, rule)
	}
	for i, upgrade := range p.Upgrades {
		place := join(at, "upgrades", i)
		if upgrade.From == "" || upgrade.To == "" {
			c.problemf(place, "an upgrade rule needs both from and to, each a range of releases")
		}
		c.check(join(place, "from"), upgrade.From.Check())
		c.check(join(place, "to"), upgrade.To.Check())
		c.check(join(place, "via"), upgrade.Via.Check())
	}
	for i := range p.RequiredTests {
		c.requiredTest(join(at, "requiredTests", i), p, &p.RequiredTests[i])
	}
	for i, value := range p.ChangedValues {
		c.changedValue(join(at, "changedValues", i), p, value)
	}
}

func (c *checker) requiredTest(at string, p *Project, test *compat.Requirement) {
	c.oneOf(join(at, "before"), &test.Before, compat.BeforeFinal, compat.BeforeRollout)
	c.name(claims{}, at, "test", test.Name)
	for i, name := range test.Components {
		c.known(join(at, "components", i), p, name)
	}
}

// known checks that a name is one of the components.
func (c *checker) known(at string, p *Project, name string) {
	names := p.ComponentNames()
	if name == "" {
		c.problemf(at, "this rule names no component: add \"component:\" with one of %s", commas(names))
	} else if !slices.Contains(names, name) {
		c.problemf(at, "there is no component %q: did you mean %q? The components are %s",
			name, nearest(name, names), commas(names))
	}
}

func (c *checker) rule(at string, p *Project, rule compat.Rule) {
	c.known(join(at, "component"), p, rule.Component)
	c.check(join(at, "versions"), rule.Versions.Check())
	if len(rule.Requires)+len(rule.RequiresCapabilities)+len(rule.Provides) == 0 {
		c.problemf(at, "this rule says nothing: add requires, requiresCapabilities or provides")
	}
	for _, name := range slices.Sorted(maps.Keys(rule.Requires)) {
		place := join(at, "requires", name)
		c.known(place, p, name)
		if name == rule.Component {
			c.problemf(place, "%s cannot require itself: name another component", name)
		}
		c.check(place, rule.Requires[name].Check())
	}
	for i, capability := range rule.RequiresCapabilities {
		if !p.Compatibility.Offers(capability) && !slices.Contains(p.Provided(), capability) {
			c.problemf(join(at, "requiresCapabilities", i),
				"nothing provides %q: list it under \"provides:\" in a rule or an environment", capability)
		}
	}
}

func (c *checker) changedValue(at string, p *Project, value compat.ChangedValue) {
	c.known(join(at, "component"), p, value.Component)
	_, err := version.Parse(value.Since)
	c.check(join(at, "since"), err)
	c.kind(at, value.APIVersion, value.Kind)
	if (value.Field == "") == (value.Annotation == "") {
		c.problemf(at, "say where the value is, with either field (such as spec.mode) or annotation")
	}
	if value.Value == "" {
		c.problemf(join(at, "value"), "this rule has no value: add the one whose meaning changes")
	}
}
