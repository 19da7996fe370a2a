package waves

import (
	"cmp"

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

// Agree reports whether the ConfigMap has a goal's references already.
func (s Settings) Agree(goal Goal) bool {
	for component, reference := range goal.Configured {
		if reference != "" && reference != s.Before[component] {
			return false
		}
	}
	return true
}

// Configure fills in Configured from the controller's ConfigMap, and returns the references that it has now.
// For a component that is neither in the ConfigMap nor in a template, those come from the running release.
func (g *Goal) Configure(cluster Cluster, running matrix.Matrix) (Settings, error) {
	entries, err := consumer.References(g.Components, cluster.ConfigMap.Data)
	if err != nil {
		return Settings{}, err
	}
	// The keys must all be there first, as they decide which workloads are managed.
	g.Configured = map[string]string{}
	for _, c := range g.Components {
		if c.ConfigKey != "" || len(entries[c.Name]) > 0 {
			g.Configured[c.Name] = ""
		}
	}
	inTemplates := g.commonestReferences(cluster)
	settings := Settings{Before: map[string]string{}}
	for _, c := range g.Components {
		if !g.isConfigured(c.Name) {
			continue
		}
		own := entries[c.Name]
		if len(own) > 0 && own[0].IsLeft {
			continue
		}
		before := currentReference(c, own, inTemplates[c.Name], running)
		if before == "" {
			g.Configured[c.Name] = c.Reference(matrix.PinAuto)
			continue
		}
		after := consumer.PinReference(c, before, len(own) > 0 && own[0].ByTag)
		g.Configured[c.Name] = after
		settings.Before[c.Name] = before
		settings.Stale = settings.Stale || after != before
		for _, other := range own[min(1, len(own)):] {
			if other.String() != after {
				g.Kept = append(g.Kept, other.String())
			}
		}
	}
	return settings, nil
}

// currentReference returns what the controller writes for a component now, or "" if that is not known.
// The ConfigMap's entry may be partial. The rest is the controller's default, which shows only in what it has written.
func currentReference(c matrix.Component, entries []consumer.Entry, inTemplates string, running matrix.Matrix) string {
	fallback := inTemplates
	if shipped, known := running.Find(c.Name); known && fallback == "" {
		fallback = shipped.Reference(matrix.PinAuto)
	}
	if len(entries) == 0 {
		return fallback
	}
	entry := entries[0].Ref
	switch {
	case !entry.IsBare():
		entry.Name = cmp.Or(entry.Name, imageref.Split(fallback).Name, c.Image)
		return entry.String()
	case entry.Name != "" && inTemplates == "":
		// A mirror's name is kept, even where its tag is left to the defaults.
		mirrored := imageref.Split(cmp.Or(fallback, c.Reference(matrix.PinAuto)))
		mirrored.Name = entry.Name
		return mirrored.String()
	}
	return fallback
}

// commonestReferences returns, for each component, the reference that the controller has put in most templates.
func (g Goal) commonestReferences(cluster Cluster) map[string]string {
	commonest := map[string]string{}
	counts := map[string]int{}
	for _, w := range cluster.Workloads {
		if g.RoleOf(w) != Managed {
			continue
		}
		for _, reference := range w.Images {
			c, owned := g.Owner(reference)
			if !owned {
				continue
			}
			counts[reference]++
			if counts[reference] > counts[commonest[c.Name]] {
				commonest[c.Name] = reference
			}
		}
	}
	return commonest
}
