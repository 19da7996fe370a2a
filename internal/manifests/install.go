package manifests

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// install is the facts of a live object, beside what was wanted.
type install struct {
	Want
	live, unplaced facts
	authors        authorship
	namespaces     []string
}

func (in install) fault() string {
	for _, path := range slices.Sorted(maps.Keys(in.Facts)) {
		if in.keepsPlaceholder(in.livePath(path)) {
			return "still has a placeholder at " + path
		}
		if !in.meets(path, in.Facts[path]) {
			return "differs at " + strings.TrimSuffix(path, lengthSuffix)
		}
		if in.isBoundElsewhere(path) {
			return "has " + path + " only outside the install's namespaces"
		}
	}
	if in.staysHeadless() {
		return "is still headless, so it must be deleted and made again"
	}
	for _, path := range slices.Sorted(maps.Keys(in.Stale)) {
		if slices.ContainsFunc(in.Stale[path], func(former string) bool { return in.keeps(path, former) }) {
			return "still has the earlier " + strings.TrimSuffix(path, lengthSuffix)
		}
	}
	return ""
}

// isBoundElsewhere reports whether a subject whose namespace is left to the install has been given another's.
func (in install) isBoundElsewhere(path string) bool {
	if !strings.HasPrefix(path, subjectsPath) || in.Facts[path] != "" {
		return false
	}
	live := in.live[in.livePath(path)]
	isWithBinding := slices.Contains(strings.Fields(live), in.Namespace)
	return live != "" && !in.isOwnPlace(live) && !isWithBinding
}

// staysHeadless goes by no owner: the API server keeps a Service's clusterIP through every apply that leaves it out.
func (in install) staysHeadless() bool {
	const path, headless = "spec.clusterIP", `"None"`
	return in.Kind == "Service" && slices.Contains(in.Stale[path], headless) && in.live[path] == headless
}

// keepsPlaceholder reports whether the live object was applied without being rendered, so that it refers to nothing.
// Only references count: Kubernetes itself fills in a $(VARIABLE) in a container's arguments.
func (in install) keepsPlaceholder(path string) bool {
	live := in.live[path]
	if namespace, found := in.unplaced[path]; found {
		live = encode(namespace)
	}
	if isPlace(path) && live == encode(placeholderNamespace) {
		return !in.isOwnPlace(live)
	}
	isReference := isPlace(path) || isServiceName(path) || path == "spec.dnsNames"
	return isReference && placeholder.MatchString(live)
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
		return in.meets(path, former) && !in.authors.isFilledIn(in.livePath(path))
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
	return strings.HasSuffix(path, "clientConfig.service.name") ||
		strings.HasSuffix(path, "clientConfig.service.namespace")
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
