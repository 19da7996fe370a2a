// Package manifests follows what a controller needs beside its image: its CRDs, RBAC, webhooks and other objects.
//
// A Reader takes a Set of objects from a commit. Each is reduced to what it means: its facts, which are the values
// at its paths, and for a role its rules. Compare tells two sets apart by those alone.
//
// A Want is an object as a cluster should have it. A live object has it if it has all of its facts, whatever the API
// server and the installer have added, and nothing that the release has taken out. An Expectation is the wants
// of one rollout. It is small enough to store, as a schema or a file's content is only a digest.
package manifests

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	rbacv1 "k8s.io/api/rbac/v1"
)

// Source names install manifests in a component's repository.
type Source struct {
	Component string `yaml:"component" json:"component"`
	// Paths and Exclude are files, folders or globs, from the repository's root.
	Paths   []string `yaml:"paths" json:"paths"`
	Exclude []string `yaml:"exclude" json:"exclude,omitempty"`
	// Ignore has objects to pass over, as Kind or Kind/name.
	Ignore []string `yaml:"ignore" json:"ignore,omitempty"`
	// Namespace and NamePrefix are what the install gives the objects.
	Namespace  string `yaml:"namespace" json:"namespace,omitempty"`
	NamePrefix string `yaml:"namePrefix" json:"namePrefix,omitempty"`
}

// CheckPath reports a path or a glob that could match nothing in any repository.
func CheckPath(pattern string) error {
	switch {
	case strings.HasPrefix(pattern, "!"):
		return fmt.Errorf("%q starts with \"!\": put exceptions under exclude", pattern)
	case strings.Contains(pattern, "://"), slices.Contains(strings.Split(pattern, "/"), ".."):
		return fmt.Errorf("%q is outside the repository: write a path from its root, such as config/crd", pattern)
	case pattern == "", !doublestar.ValidatePattern(pattern):
		return fmt.Errorf("%q is not a path or a glob: write one such as config/crd or config/rbac/*.yaml", pattern)
	}
	return nil
}

// CheckIgnore reports an entry of Ignore that could match no object.
func CheckIgnore(pattern string) error {
	kind, name, hasName := strings.Cut(pattern, "/")
	_, err := path.Match(pattern, "")
	isKind := kind != "" && (kind[0] < 'a' || kind[0] > 'z')
	if err != nil || !isKind || hasName && name == "" || strings.Contains(name, "/") {
		return fmt.Errorf("%q names no objects: write a kind, such as Secret, or ConfigMap/settings-*", pattern)
	}
	return nil
}

func (s Source) ignores(o Object) bool {
	return slices.ContainsFunc(s.Ignore, func(pattern string) bool {
		matches, _ := path.Match(pattern, o.Kind+"/"+o.Name) // The configuration has checked the pattern.
		return matches || pattern == o.Kind
	})
}

// Ref names an object as its file does.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func (r Ref) String() string { return r.Kind + " " + path.Join(r.Namespace, r.Name) }

func (r Ref) group() string {
	group, _ := path.Split(r.APIVersion)
	return strings.TrimSuffix(group, "/")
}

// key is the same in every version of an API.
func (r Ref) key() string { return r.String() + " " + r.group() }

// Object is what a manifest means.
type Object struct {
	Ref
	File string
	// InstalledIn and NamePrefix are its source's.
	InstalledIn, NamePrefix string

	facts facts
	rules []rbacv1.PolicyRule
	// unplaced has the placeholder of each subject that is bound in no other namespace.
	unplaced facts
}

// Set is the objects of one commit. The zero Set has none.
type Set struct {
	// Objects are in the order of their kinds and names.
	Objects []Object
	// Unreadable says what could not be read, and Unmatched which paths gave no object.
	Unreadable, Unmatched []string
}

// Problems says why the set may lack objects that were meant.
func (s Set) Problems() []string { return slices.Concat(s.Unreadable, s.Unmatched) }

func (s Set) find(r Ref) (Object, bool) {
	at, found := slices.BinarySearchFunc(s.Objects, r.key(), func(o Object, key string) int {
		return cmp.Compare(o.key(), key)
	})
	if !found {
		return Object{}, false
	}
	return s.Objects[at], true
}
