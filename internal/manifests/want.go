package manifests

import (
	"encoding/json"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/holdfast-release/holdfast/internal/kuberef"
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
		for path, value := range former.facts {
			// A default may depend on other fields, and it is the new object's that the cluster will have.
			if !o.isDefault(path, value) && w.isStale(path, value) && !slices.Contains(w.Stale[path], value) {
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

// IsConfigMap reports whether the object may be a given ConfigMap, in an environment with some namespaces.
func (w Want) IsConfigMap(configMap kuberef.Ref, environment []string) bool {
	likely, _ := w.Namespaces(environment)
	isNamed := w.isBuiltIn() && w.Kind == "ConfigMap" && w.InstalledName() == configMap.Name
	return isNamed && slices.Contains(likely, configMap.Namespace)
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
	in := install{
		Want:       w,
		live:       live.facts,
		unplaced:   live.unplaced,
		namespaces: append([]string{w.InstalledIn}, environment...),
	}
	if len(w.Stale) > 0 {
		in.authors = authorshipOf(w.Ref, content)
	}
	return in.fault()
}
