package manifests

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
)

const subjectsPath = "subjects["

// takeRBAC takes a role's rules and a binding's subjects out of a document, as neither is compared field by field.
// A subject's fact has its namespaces, as one account may be bound in several.
func (o *Object) takeRBAC(doc document) error {
	var fields struct {
		Rules    []rbacv1.PolicyRule
		Subjects []rbacv1.Subject
	}
	if err := convert(doc, &fields); err != nil {
		return err
	}
	delete(doc, "rules")
	delete(doc, "subjects")
	// The cluster writes the rules of an aggregated role.
	if doc["aggregationRule"] == nil {
		o.rules = fields.Rules
	}
	o.unplaced = facts{}
	for _, subject := range fields.Subjects {
		path := subjectsPath + subject.Name + "]." + subject.Kind
		namespaces := strings.Fields(o.facts[path])
		if subject.Namespace != placeholderNamespace && !placeholder.MatchString(subject.Namespace) {
			namespaces = append(namespaces, strings.Fields(subject.Namespace)...)
			delete(o.unplaced, path)
		} else if _, isBound := o.facts[path]; !isBound {
			o.unplaced[path] = subject.Namespace
		}
		slices.Sort(namespaces)
		o.facts[path] = strings.Join(slices.Compact(namespaces), " ")
	}
	return nil
}

// uncovered returns the single permissions of some rules that others do not grant.
func uncovered(rules, by []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	_, lacking := validation.Covers(by, rules)
	return lacking
}

// permissions spells out each single permission of some rules. A wildcard is one.
func permissions(rules []rbacv1.PolicyRule) (all []string) {
	for _, rule := range rules {
		for _, single := range validation.BreakdownRule(rule) {
			resource := strings.TrimSuffix(strings.Join(slices.Concat(single.Resources, single.APIGroups), "."), ".")
			words := slices.Concat(single.Verbs, []string{resource}, single.ResourceNames, single.NonResourceURLs)
			all = append(all, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
		}
	}
	return all
}
