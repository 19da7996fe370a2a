package maven

import (
	"cmp"
	"path"
	"slices"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
)

// project is one module, with the POMs that it inherits from.
type project struct {
	*build
	dir string
	// lineage is the module's POM, then its parents in the stage.
	lineage []*element
	// properties holds every value that some profile gives a name.
	properties map[string][]string
}

// knownParents configure only plugins that read nothing outside src/main.
var knownParents = []string{"spring-boot-starter-parent", "oss-parent"}

const (
	maxParents    = 32
	maxExpansions = 256
)

// project loads a module's POM and its parents.
func (b *build) project(name string) (*project, error) {
	p := &project{build: b, dir: path.Dir(name), properties: map[string][]string{}}
	pom, err := b.load(name)
	if err != nil {
		return nil, err
	}
	for range maxParents {
		p.lineage = append(p.lineage, pom)
		parent := pom.text("parent", "artifactId")
		if len(pom.all("parent")) == 0 || slices.Contains(knownParents, parent) {
			p.collectProperties()
			return p, nil
		}
		relativePath := cmp.Or(pom.text("parent", "relativePath"), "..")
		name = b.pomAt(path.Dir(name), relativePath)
		pom, err = b.loadParent(name, parent)
		if err != nil {
			return nil, err
		}
		if len(p.lineage) == 1 {
			p.properties["project.parent.basedir"] = []string{path.Dir(name)}
		}
	}
	return nil, stage.Unsupportedf("the parents of %s form a loop", name)
}

// loadParent loads the POM at a path, if it has the wanted artifactId. Otherwise Maven would download the parent.
func (b *build) loadParent(name, artifactID string) (*element, error) {
	if b.FS.Stat(name).Exists() {
		pom, err := b.load(name)
		if err != nil {
			return nil, err
		}
		if artifactID == "" || pom.text("artifactId") == artifactID {
			return pom, nil
		}
	}
	return nil, stage.Unsupportedf("the parent POM %s is not in the repository", artifactID)
}

// children returns the paths of the modules that the POM lists.
func (p *project) children() []string {
	var paths []string
	for _, section := range p.lineage[0].sections() {
		modules := slices.Concat(section.all("modules", "module"), section.all("subprojects", "subproject"))
		for _, module := range modules {
			paths = append(paths, p.expand(module.text())...)
		}
	}
	return paths
}

// sections returns the sections of the module's POM and of its parents.
func (p *project) sections() []*element {
	var sections []*element
	for _, pom := range p.lineage {
		sections = append(sections, pom.sections()...)
	}
	return sections
}
