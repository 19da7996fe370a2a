package config

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-release/holdfast/internal/manifests"
)

// ManifestsOf returns the install manifests that are in a component's repository.
func (p *Project) ManifestsOf(component string) (sources []manifests.Source) {
	for _, source := range p.Manifests {
		if source.Component == component {
			sources = append(sources, source)
		}
	}
	return sources
}

func (c *checker) manifests(at string, p *Project, source *manifests.Source) {
	switch {
	case source.Component != "":
		c.known(join(at, "component"), p, source.Component)
	case p.Lead() != nil:
		source.Component = p.Lead().Name
	case len(p.Components) == 1:
		source.Component = p.Components[0].Name
	default:
		c.problemf(at, "the project has no lead, so say whose repository has these manifests: "+
			"add \"component:\" with one of %s", commas(p.ComponentNames()))
	}
	if len(source.Paths) == 0 {
		c.problemf(join(at, "paths"), "these manifests have no paths: list files, folders or globs, such as config/crd")
	}
	for i, pattern := range source.Paths {
		c.check(join(at, "paths", i), manifests.CheckPath(pattern))
		if slices.Contains(source.Exclude, pattern) {
			c.problemf(join(at, "paths", i), "%q is also under exclude: remove one of the two", pattern)
		}
	}
	for i, pattern := range source.Exclude {
		c.check(join(at, "exclude", i), manifests.CheckPath(pattern))
	}
	for i, pattern := range source.Ignore {
		c.check(join(at, "ignore", i), manifests.CheckIgnore(pattern))
	}
	if source.Namespace != "" {
		c.objectName(join(at, "namespace"), "namespace", source.Namespace)
	}
	if len(validation.IsDNS1123Subdomain(source.NamePrefix+"name")) > 0 {
		c.problemf(join(at, "namePrefix"), "%q cannot start a name: use lower-case letters, digits, dots and dashes",
			source.NamePrefix)
	}
}
