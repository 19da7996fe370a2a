package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/version"
)

// Outside returns the capabilities that any environment provides. Each environment is held to its own when it is checked.
func (p *Project) Outside() (capabilities []string) {
	for _, environment := range p.Environments {
		capabilities = append(capabilities, environment.Provides...)
	}
	return capabilities
}

// operation checks what a project says about running and upgrading, once its components are known.
func (c *checker) operation(at string, p *Project) {
	taken := claims{}
	for i, environment := range p.Environments {
		c.environment(taken, join(join(at, "environments"), i), environment)
	}
	if len(p.Components) == 0 {
		return
	}
	for i, rule := range p.Compatibility {
		c.rule(join(join(at, "compatibility"), i), p, rule)
	}
	for i, upgrade := range p.Upgrades {
		place := join(join(at, "upgrades"), i)
		if upgrade.From == "" || upgrade.To == "" {
			c.problemf(place, "an upgrade rule needs both from and to, each a range of releases")
		}
		for key, versions := range map[string]compat.Range{"from": upgrade.From, "to": upgrade.To, "via": upgrade.Via} {
			c.check(join(place, key), versions.Check())
		}
	}
	for i := range p.RequiredTests {
		place, test := join(join(at, "requiredTests"), i), &p.RequiredTests[i]
		c.oneOf(join(place, "before"), &test.Before, compat.BeforeFinal, compat.BeforeRollout)
		c.name(claims{}, place, "test", test.Name)
		for j, name := range test.Components {
			c.known(join(join(place, "components"), j), p, name)
		}
	}
	for i, value := range p.ChangedValues {
		c.changedValue(join(join(at, "changedValues"), i), p, value)
	}
	c.order(at, p)
}

func (c *checker) known(at string, p *Project, name string) {
	var names []string
	for _, component := range p.Components {
		names = append(names, component.Name)
	}
	if name == "" {
		c.problemf(at, "this rule names no component: add \"component:\" with one of %s", strings.Join(names, ", "))
	} else if !slices.Contains(names, name) {
		c.problemf(at, "there is no component %q: did you mean %q? The components are %s", name, nearest(name, names), strings.Join(names, ", "))
	}
}

func (c *checker) rule(at string, p *Project, rule compat.Rule) {
	c.known(join(at, "component"), p, rule.Component)
	c.check(join(at, "versions"), rule.Versions.Check())
	if len(rule.Requires)+len(rule.RequiresCapabilities)+len(rule.Provides) == 0 {
		c.problemf(at, "this rule says nothing: add requires, requiresCapabilities or provides")
	}
	for _, name := range slices.Sorted(maps.Keys(rule.Requires)) {
		place := join(join(at, "requires"), name)
		if c.known(place, p, name); name == rule.Component {
			c.problemf(place, "%s cannot require itself: name another component", name)
		}
		c.check(place, rule.Requires[name].Check())
	}
	for i, capability := range rule.RequiresCapabilities {
		if !p.Compatibility.Offers(capability) && !slices.Contains(p.Outside(), capability) {
			c.problemf(join(join(at, "requiresCapabilities"), i), "nothing provides %q: list it under \"provides:\" in a rule or an environment", capability)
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
