package waves

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/imageref"
)

// Driven returns the workloads, of some outside an environment, that its controller would write.
// A controller may watch the whole cluster, so only a namespace that runs a copy of it is taken to be safe.
func (g Goal) Driven(cluster Cluster, elsewhere []Workload) (driven []Workload) {
	// A controller that is no component is known by its leader election.
	var elected []Workload
	for _, w := range cluster.Workloads {
		if g.Controller == "" && w.AsksForElection() && g.RoleOf(w) != Managed {
			elected = append(elected, w)
		}
	}
	hasController := map[string]bool{}
	for _, w := range elsewhere {
		role := g.RoleOf(w)
		switch {
		case role == Managed:
			driven = append(driven, w)
		case role == Controller, slices.ContainsFunc(elected, w.runsSameImages):
			hasController[w.Namespace] = true
		}
	}
	return slices.DeleteFunc(driven, func(w Workload) bool { return hasController[w.Namespace] })
}

// runsSameImages reports whether two workloads differ at most in their images' versions.
func (w Workload) runsSameImages(other Workload) bool {
	return maps.EqualFunc(w.Images, other.Images, func(a, b string) bool {
		return imageref.Repository(imageref.Split(a).Name) == imageref.Repository(imageref.Split(b).Name)
	})
}

// CheckDriven names the workloads outside an environment that a change to its ConfigMap would restart unpaced,
// and the lists in which more could have been found.
func (g Goal) CheckDriven(configMap string, driven []Workload, unseen []string) (findings compat.Findings) {
	var namespaces, keys []string
	for _, w := range driven {
		namespaces = append(namespaces, w.Namespace)
		keys = append(keys, w.Key())
	}
	slices.Sort(namespaces)
	slices.Sort(keys)
	if len(driven) > 0 {
		findings = append(findings, compat.Finding{
			Rule:     "unlisted-namespace",
			Severity: g.Severity(),
			Objects:  keys,
			Message: fmt.Sprintf("The ConfigMap %s may also drive workloads in %s, "+
				"which the environment does not list. They would not be held, and would all restart at once.",
				configMap, strings.Join(slices.Compact(namespaces), ", ")),
			Remedy: "Add those namespaces to the environment's \"namespaces:\". " +
				"If this controller does not write them, say which it does with \"managed:\", or override this.",
		})
	}
	if len(unseen) > 0 {
		findings = append(findings, compat.Finding{
			Rule:     "not-seen",
			Severity: compat.Warning,
			Objects:  unseen,
			Message: fmt.Sprintf("Holdfast may not list workloads across the cluster, so it could not look for "+
				"other namespaces that the ConfigMap %s drives. Any there would all restart at once.", configMap),
			Remedy: "Grant deploy/rbac-cluster.yaml, " +
				"or make sure that \"namespaces:\" has all that the controller watches.",
		})
	}
	return findings
}
