package maven

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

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

func (b *build) project(name string) (*project, error) {
	p := &project{build: b, dir: path.Dir(name), properties: map[string][]string{}}
	pom, err := b.load(name)
	for err == nil && len(p.lineage) < maxParents {
		p.lineage = append(p.lineage, pom)
		parent := pom.text("parent", "artifactId")
		if len(pom.all("parent")) == 0 || slices.Contains(knownParents, parent) {
			p.collectProperties()
			return p, nil
		}
		name = b.pomAt(path.Dir(name), cmp.Or(pom.text("parent", "relativePath"), ".."))
		if !b.FS.Stat(name).Exists() {
			return nil, stage.Blindf("the parent POM %s is not in the repository", parent)
		}
		if len(p.lineage) == 1 {
			p.properties["project.parent.basedir"] = []string{path.Dir(name)}
		}
		if pom, err = b.load(name); err == nil && parent != "" && pom.text("artifactId") != parent {
			return nil, stage.Blindf("the parent POM %s is not in the repository", parent)
		}
	}
	return nil, cmp.Or(err, stage.Blindf("the parents of %s form a loop", name))
}

func (p *project) collectProperties() {
	for _, pom := range slices.Backward(p.lineage) {
		for _, property := range pom.all("properties", "*") {
			p.properties[property.name()] = []string{property.text()}
		}
	}
	for _, pom := range p.lineage {
		for _, property := range pom.all("profiles", "profile", "properties", "*") {
			p.properties[property.name()] = append(p.properties[property.name()], property.text())
		}
	}
	for name, value := range p.defines {
		p.properties[name] = []string{value}
	}
	for name, value := range p.Env {
		p.properties["env."+name] = []string{value}
	}
	for name, value := range map[string]string{
		"basedir":                           p.dir,
		"project.basedir":                   p.dir,
		"project.baseUri":                   "file://" + p.dir + "/",
		"user.dir":                          p.Dir,
		"session.executionRootDirectory":    p.Dir,
		"maven.multiModuleProjectDirectory": p.root,
		"project.rootDirectory":             p.root,
		"project.artifactId":                p.lineage[0].text("artifactId"),
		"project.version":                   cmp.Or(p.lineage[0].text("version"), p.lineage[0].text("parent", "version")),
		"project.build.finalName":           p.inherited("finalName", "${project.artifactId}-${project.version}"),
		"project.build.directory":           p.inherited("directory", path.Join(p.dir, "target")),
		"project.build.outputDirectory":     p.inherited("outputDirectory", "${project.build.directory}/classes"),
		"project.build.testOutputDirectory": p.inherited("testOutputDirectory", "${project.build.directory}/test-classes"),
		"project.build.sourceDirectory":     p.inherited("sourceDirectory", path.Join(p.dir, "src/main/java")),
		"project.build.testSourceDirectory": p.inherited("testSourceDirectory", path.Join(p.dir, "src/test/java")),
	} {
		p.properties[name] = []string{value}
	}
}

func (p *project) inherited(name, fallback string) string {
	for _, pom := range p.lineage {
		if value := pom.text("build", name); value != "" {
			return value
		}
	}
	return fallback
}

var reference = regexp.MustCompile(`\$\{([^{}]*)\}`)

// expand returns every value that text may have. A property without a value becomes unknown text.
func (p *project) expand(text string) []string {
	var done []string
	for queue, steps := []string{text}, 0; len(queue) > 0; steps++ {
		text, queue = queue[0], queue[1:]
		at := reference.FindStringSubmatchIndex(text)
		switch {
		case steps > maxExpansions:
			return []string{stage.Text("loop")}
		case at == nil:
			done = append(done, strings.ReplaceAll(text, `\`, "/"))
			continue
		}
		name := text[at[2]:at[3]]
		values, ok := p.properties[name]
		if !ok {
			values = []string{stage.Text(name)}
		}
		for _, value := range values {
			queue = append(queue, text[:at[0]]+value+text[at[1]:])
		}
	}
	return done
}
