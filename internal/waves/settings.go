package waves

import (
	"cmp"
	"slices"

	"github.com/holdfast-release/holdfast/internal/consumer"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
)

// Settings is the references in the controller's ConfigMap before a release, by component.
type Settings struct {
	// Before includes what the controller takes from its defaults, as far as the templates show it.
	Before map[string]string
	// Stale is set if the release changes one of them.
	Stale bool
}

// Configure fills in Configured from the controller's ConfigMap. The release that runs stands in for a component that is neither set nor running.
func (g *Goal) Configure(cluster Cluster, running matrix.Matrix) (Settings, error) {
	entries, err := consumer.References(g.Components, cluster.ConfigMap.Data)
	if err != nil {
		return Settings{}, err
	}
	g.Configured = map[string]string{}
	for _, c := range g.Components {
		if c.ConfigKey != "" || len(entries[c.Name]) > 0 {
			g.Configured[c.Name] = ""
		}
	}
	settings, written := Settings{Before: map[string]string{}}, g.written(cluster)
	for _, c := range g.Components {
		if !g.isConfigured(c.Name) {
			continue
		}
		before := written[c.Name]
		if was, known := running.Find(c.Name); known && before == "" {
			before = was.Reference(matrix.PinAuto)
		}
		if set := entries[c.Name]; len(set) > 0 && set[0].Tag+set[0].Digest != "" {
			set[0].Name = cmp.Or(set[0].Name, imageref.Split(before).Name, c.Image)
			before = set[0].String()
		} else if len(set) > 0 && set[0].Name != "" && written[c.Name] == "" {
			// A mirror's name is kept, even where its tag is left to the defaults.
			mirrored := imageref.Split(cmp.Or(before, c.Reference(matrix.PinAuto)))
			mirrored.Name = set[0].Name
			before = mirrored.String()
		}
		if g.Configured[c.Name] = c.Reference(matrix.PinAuto); before != "" {
			settings.Before[c.Name], g.Configured[c.Name] = before, consumer.PinReference(c, before)
			settings.Stale = settings.Stale || before != g.Configured[c.Name] || len(entries[c.Name]) > 1
		}
	}
	return settings, nil
}

// written returns the reference that the controller has put in most templates, for each component.
func (g Goal) written(cluster Cluster) map[string]string {
	commonest, counts := map[string]string{}, map[string]int{}
	for _, w := range cluster.Workloads {
		if g.RoleOf(w) != Managed {
			continue
		}
		for _, reference := range w.Images {
			if c, ok := g.Owner(reference); ok {
				if counts[reference]++; counts[reference] > counts[commonest[c.Name]] {
					commonest[c.Name] = reference
				}
			}
		}
	}
	return commonest
}

// Use is a reference to a component, and where it runs.
type Use struct {
	Component string   `json:"component"`
	Reference string   `json:"reference"`
	Pods      int      `json:"pods"`
	Workloads []string `json:"workloads"`
	Managed   bool     `json:"managed"`
}

// Uses returns what the pods run. A workload without pods counts with its template.
func (g Goal) Uses(cluster Cluster) []Use {
	uses := []Use{}
	for _, w := range cluster.Workloads {
		pods, each := w.Live(), 1
		if len(pods) == 0 && w.Kind != Knative { // Knative keeps every old revision at zero.
			pods, each = []Pod{{Images: w.Images}}, 0
		}
		managed := g.RoleOf(w) == Managed
		for _, pod := range pods {
			for _, reference := range distinct(pod.Images) {
				c, ok := g.Owner(reference)
				if !ok {
					continue
				}
				at := slices.IndexFunc(uses, func(u Use) bool { return u.Reference == reference && u.Managed == managed })
				if at < 0 {
					at, uses = len(uses), append(uses, Use{Component: c.Name, Reference: reference, Managed: managed})
				}
				use := &uses[at]
				if use.Pods += each; len(use.Workloads) == 0 || use.Workloads[len(use.Workloads)-1] != w.Key() {
					use.Workloads = append(use.Workloads, w.Key())
				}
			}
		}
	}
	slices.SortFunc(uses, func(a, b Use) int {
		return cmp.Or(cmp.Compare(a.Component, b.Component), cmp.Compare(b.Pods, a.Pods), cmp.Compare(a.Reference, b.Reference))
	})
	return uses
}

// Drift returns the uses that are not of a release's images.
func Drift(uses []Use, release matrix.Matrix) []Use {
	return slices.DeleteFunc(slices.Clone(uses), func(use Use) bool {
		c, shipped := release.Find(use.Component)
		return shipped && consumer.Names(imageref.Split(use.Reference), c)
	})
}

// Identify returns the release that the uses come from, among releases with the highest first.
// Several may ship the same images, so the one on record wins, unless another fits and it does not.
// With none on record, it is the one that fits best.
func Identify(uses []Use, releases []matrix.Matrix, recorded string) (best matrix.Matrix) {
	fewest := len(uses)
	for _, release := range releases {
		if n := len(Drift(uses, release)); n < fewest {
			best, fewest = release, n
		}
	}
	if at := slices.IndexFunc(releases, func(m matrix.Matrix) bool { return m.Version == recorded }); at >= 0 && (fewest > 0 || len(Drift(uses, releases[at])) == 0) {
		return releases[at]
	}
	return best
}
