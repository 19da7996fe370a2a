package manifests

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// Want is an object as a cluster should have it.
type Want struct {
	Ref
	// InstalledIn and NamePrefix are its source's.
	InstalledIn string `json:",omitempty"`
	NamePrefix  string `json:",omitempty"`

	Facts facts               `json:",omitempty"`
	Rules []rbacv1.PolicyRule `json:",omitempty"`
	// Stale and Revoked are the facts and permissions of earlier releases that the above would let pass.
	Stale   map[string][]string `json:",omitempty"`
	Revoked []string            `json:",omitempty"`
}

// wantOf returns the want of an object, which none of its earlier forms meets.
func wantOf(o Object, earlier []Set) Want {
	w := Want{
		Ref:         o.Ref,
		InstalledIn: o.InstalledIn,
		NamePrefix:  o.NamePrefix,
		Facts:       o.facts,
		Rules:       o.rules,
		Stale:       map[string][]string{},
	}
	for _, set := range earlier {
		former, _ := set.find(o.Ref)
		for path, value := range former.chosenFacts() {
			if w.isStale(path, value) && !slices.Contains(w.Stale[path], value) {
				w.Stale[path] = append(w.Stale[path], value)
			}
		}
		w.Revoked = append(w.Revoked, permissions(uncovered(former.rules, o.rules))...)
	}
	slices.Sort(w.Revoked)
	w.Revoked = slices.Compact(w.Revoked)
	return w
}

// isStale reports whether an earlier fact has gone, or has changed in a place where an install may differ anyway.
func (w Want) isStale(path, former string) bool {
	wanted, stays := w.Facts[path]
	if !stays {
		return former != emptyMapping || !w.Facts.has(path)
	}
	isOpen := isPlace(path) || isServiceName(path) || placeholder.MatchString(wanted)
	return isOpen && wanted != former
}

// InstalledName returns the object's name in a cluster. Kustomize gives no prefix to a name that has a fixed form.
func (w Want) InstalledName() string {
	if w.Kind == crdKind || w.Kind == "APIService" || w.Kind == "Namespace" {
		return w.Name
	}
	return w.NamePrefix + w.Name
}

// Namespaces returns where to look for the object, if its kind has namespaces, given the environment's.
// Its file's own namespace may be real or a placeholder, so one that is not the environment's is only a fallback.
func (w Want) Namespaces(environment []string) (likely []string, fallback string) {
	switch {
	case w.InstalledIn != "":
		return []string{w.InstalledIn}, ""
	case slices.Contains(environment, w.Namespace):
		return []string{w.Namespace}, ""
	}
	return environment, w.Namespace
}

// fault returns how a live object, as JSON, falls short, or "". It never quotes a value, which may be a secret.
func (w Want) fault(content []byte, environment []string) string {
	var doc document
	if err := json.Unmarshal(content, &doc); err != nil {
		return "cannot be read"
	}
	if doc.at("metadata", "deletionTimestamp") != nil {
		return "is being deleted"
	}
	if w.Kind == crdKind && !isEstablished(doc) {
		return "is not established"
	}
	live, err := meaningOf(w.Ref, doc)
	if err != nil {
		return "cannot be read"
	}
	if lacking := permissions(uncovered(w.Rules, live.rules)); len(lacking) > 0 {
		return "does not grant " + lacking[0]
	}
	// A wider rule that someone has added is their own affair, so only the very same permission counts.
	for _, permission := range permissions(live.rules) {
		if slices.Contains(w.Revoked, permission) {
			return "still grants " + permission
		}
	}
	return install{w, live.facts, append([]string{w.InstalledIn}, environment...)}.fault()
}

// install is the facts of a live object, beside what was wanted.
type install struct {
	Want
	live       facts
	namespaces []string
}

func (in install) fault() string {
	for _, path := range slices.Sorted(maps.Keys(in.Facts)) {
		if !in.meets(path, in.Facts[path]) {
			return "differs at " + strings.TrimSuffix(path, lengthSuffix)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(in.Stale)) {
		if slices.ContainsFunc(in.Stale[path], func(former string) bool { return in.keeps(path, former) }) {
			return "still has the earlier " + strings.TrimSuffix(path, lengthSuffix)
		}
	}
	return ""
}

// livePath returns a path as the live object spells it, where an item's name may have the prefix.
func (in install) livePath(path string) string {
	at := strings.LastIndex(path, "[") + 1
	if at == 0 || in.live.has(path) {
		return path
	}
	return path[:at] + in.NamePrefix + path[at:]
}

// meets reports whether the live object has a fact, as far as an install leaves it alone.
func (in install) meets(path, wanted string) bool {
	path = in.livePath(path)
	live, found := in.live[path]
	switch {
	case wanted == emptyMapping:
		return in.live.has(path)
	case !found:
		return false
	case isServiceName(path):
		return true
	case isPlace(path):
		// Kustomize moves a reference to its own namespace, which it would not do to one of several.
		isMoved := len(strings.Fields(wanted)) == 1 && in.isOwnPlace(live)
		return isUnplaced(wanted) || includes(live, wanted) || isMoved
	}
	return in.isSame(path, wanted, live) || fillsIn(wanted, live)
}

// keeps reports whether the live object has a fact of an earlier release.
func (in install) keeps(path, former string) bool {
	wanted, stays := in.Facts[path]
	live := in.live[in.livePath(path)]
	switch {
	case !stays:
		return in.meets(path, former)
	case isPlace(path) && isUnplaced(wanted):
		return false
	case isPlace(path) && isUnplaced(former):
		return !includes(live, wanted)
	case isPlace(path):
		return includes(live, former) && !includes(wanted, former)
	}
	return in.isSame(path, former, live)
}

// generatedSuffix is the hash that kustomize puts after the name of a ConfigMap or a Secret that it generates.
const generatedSuffix = `(-[a-z0-9]{10})?`

// isSame allows for what kustomize does to a field that refers to another object.
func (in install) isSame(path, wanted, live string) bool {
	isReference := strings.HasSuffix(path, ".name") || strings.HasSuffix(path, "Name") ||
		strings.HasSuffix(path, ".serviceAccount")
	if wanted == live || !isReference {
		return wanted == live
	}
	name := regexp.QuoteMeta(strings.Trim(wanted, `"`))
	if strings.Contains(path, "onfigMap") || strings.Contains(path, "secret") {
		name += generatedSuffix
	}
	return regexp.MustCompile(`^"(` + regexp.QuoteMeta(in.NamePrefix) + `)?` + name + `"$`).MatchString(live)
}

func (in install) isOwnPlace(live string) bool {
	return slices.ContainsFunc(strings.Fields(live), func(namespace string) bool {
		return slices.Contains(in.namespaces, strings.Trim(namespace, `"`))
	})
}

// isPlace reports whether a fact is one or more namespaces.
func isPlace(path string) bool {
	return strings.HasSuffix(path, ".namespace") || strings.HasPrefix(path, subjectsPath)
}

// isUnplaced reports whether a manifest leaves a namespace to the install.
func isUnplaced(namespace string) bool {
	return namespace == "" || namespace == encode(placeholderNamespace) || placeholder.MatchString(namespace)
}

// isServiceName reports whether a fact is where a webhook is served, which is up to the install.
func isServiceName(path string) bool {
	return strings.HasSuffix(path, "clientConfig.service.name") || strings.HasSuffix(path, "clientConfig.service.namespace")
}

// includes reports whether one list of namespaces has all of another.
func includes(all, some string) bool {
	isLacking := func(namespace string) bool { return !slices.Contains(strings.Fields(all), namespace) }
	return !slices.ContainsFunc(strings.Fields(some), isLacking)
}

// placeholder is a variable of kustomize, or one of the words that kubebuilder has it replace.
var placeholder = regexp.MustCompile(`\$\(\w+\)|\b(SERVICE|CERTIFICATE)_NAME(SPACE)?\b`)

// fillsIn reports whether a live value is a wanted one with something in place of each placeholder.
func fillsIn(wanted, live string) bool {
	parts := placeholder.Split(wanted, -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	return len(parts) > 1 && regexp.MustCompile("^"+strings.Join(parts, `[^"]+`)+"$").MatchString(live)
}
