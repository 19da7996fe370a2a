package maven

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
)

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
	for name, value := range p.builtInProperties() {
		p.properties[name] = []string{value}
	}
}

// builtInProperties are those that Maven itself defines.
func (p *project) builtInProperties() map[string]string {
	const target = "${project.build.directory}"
	pom := p.lineage[0]
	return map[string]string{
		"basedir":                           p.dir,
		"project.basedir":                   p.dir,
		"project.baseUri":                   "file://" + p.dir + "/",
		"user.dir":                          p.Dir,
		"session.executionRootDirectory":    p.Dir,
		"maven.multiModuleProjectDirectory": p.root,
		"project.rootDirectory":             p.root,
		"project.artifactId":                pom.text("artifactId"),
		"project.version":                   cmp.Or(pom.text("version"), pom.text("parent", "version")),
		"project.build.finalName":           p.inherited("finalName", "${project.artifactId}-${project.version}"),
		"project.build.directory":           p.inherited("directory", path.Join(p.dir, "target")),
		"project.build.outputDirectory":     p.inherited("outputDirectory", target+"/classes"),
		"project.build.testOutputDirectory": p.inherited("testOutputDirectory", target+"/test-classes"),
		"project.build.sourceDirectory":     p.inherited("sourceDirectory", path.Join(p.dir, "src/main/java")),
		"project.build.testSourceDirectory": p.inherited("testSourceDirectory", path.Join(p.dir, "src/test/java")),
	}
}

// inherited returns a setting under <build> from the nearest POM that has it.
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
	queue := []string{text}
	for steps := 0; len(queue) > 0; steps++ {
		if steps > maxExpansions {
			return []string{stage.Text("loop")}
		}
		text = queue[0]
		queue = queue[1:]
		at := reference.FindStringSubmatchIndex(text)
		if at == nil {
			done = append(done, strings.ReplaceAll(text, `\`, "/"))
			continue
		}
		before := text[:at[0]]
		name := text[at[2]:at[3]]
		after := text[at[1]:]
		values, ok := p.properties[name]
		if !ok {
			values = []string{stage.Text(name)}
		}
		for _, value := range values {
			queue = append(queue, before+value+after)
		}
	}
	return done
}
