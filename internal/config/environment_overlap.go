package config

import (
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
)

// Neighbour is another environment, of any project, and what it has in common with one by name.
// Only their kubeconfigs can tell whether the two are in one cluster.
type Neighbour struct {
	Project     *Project
	Environment *Environment
	// Namespaces are those that both list, and Components ours whose images the other project has too.
	Namespaces, Components []string
	// SharesConfigMap is set if both write the same settings of one ConfigMap.
	SharesConfigMap bool
}

// Name is the project's and the environment's.
func (n Neighbour) Name() string { return n.Project.Name + "/" + n.Environment.Name }

// SharesWorkloads reports whether both would set the images of the same workloads.
func (n Neighbour) SharesWorkloads() bool { return len(n.Namespaces) > 0 && len(n.Components) > 0 }

// Neighbours returns every environment but one of a project's. Listings are left out, as nothing is written to them.
func (c *Config) Neighbours(project *Project, env *Environment) (neighbours []Neighbour) {
	for _, otherProject := range c.Projects {
		components, sharesKey := project.sharedWith(otherProject)
		for _, other := range otherProject.Environments {
			isItself := otherProject.Name == project.Name && other.Name == env.Name
			if isItself || other.Listing != "" {
				continue
			}
			n := Neighbour{Project: otherProject, Environment: other, Components: components}
			for _, namespace := range env.Namespaces {
				if slices.Contains(other.Namespaces, namespace) {
					n.Namespaces = append(n.Namespaces, namespace)
				}
			}
			n.SharesConfigMap = env.Scope().SharesConfigMap(other.Scope()) && (len(components) > 0 || sharesKey)
			neighbours = append(neighbours, n)
		}
	}
	return neighbours
}

// sharedWith returns the components whose images another project has too, and whether the two have a configKey alike.
func (p *Project) sharedWith(other *Project) (components []string, sharesKey bool) {
	for _, ours := range p.Components {
		for _, theirs := range other.Components {
			sameImage := imageref.Repository(ours.Image) == imageref.Repository(theirs.Image)
			if sameImage && !slices.Contains(components, ours.Name) {
				components = append(components, ours.Name)
			}
			if ours.ConfigKey != "" && strings.EqualFold(ours.ConfigKey, theirs.ConfigKey) {
				sharesKey = true
			}
		}
	}
	return components, sharesKey
}
