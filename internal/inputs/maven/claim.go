package maven

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
)

var (
	// buildingPlugins read src/main and the paths in their configuration.
	buildingPlugins = strings.Fields(`maven-compiler-plugin maven-jar-plugin maven-war-plugin maven-resources-plugin
		maven-dependency-plugin maven-shade-plugin maven-source-plugin maven-javadoc-plugin protobuf-maven-plugin
		build-helper-maven-plugin spring-boot-maven-plugin kotlin-maven-plugin flatten-maven-plugin avro-maven-plugin antlr4-maven-plugin`)
	// idlePlugins check, stamp or upload. They can fail a build, but add no file of the repository to it.
	idlePlugins = strings.Fields(`maven-surefire-plugin maven-failsafe-plugin maven-enforcer-plugin maven-checkstyle-plugin
		maven-pmd-plugin maven-clean-plugin maven-install-plugin maven-deploy-plugin maven-release-plugin maven-gpg-plugin
		maven-site-plugin maven-toolchains-plugin os-maven-plugin jacoco-maven-plugin spotbugs-maven-plugin versions-maven-plugin
		buildnumber-maven-plugin git-commit-id-plugin git-commit-id-maven-plugin nexus-staging-maven-plugin lifecycle-mapping`)
	knownPackagings = []string{"", "jar", "war", "pom"}
)

func checkExtensions(extensions []*element) error {
	for _, extension := range extensions {
		if name := extension.text("artifactId"); name != "os-maven-plugin" && !strings.HasPrefix(name, "wagon-") {
			return stage.Blindf("the Maven extension %s is not known", name)
		}
	}
	return nil
}

// claim claims what the module compiles and packages.
func (p *project) claim() error {
	if packaging := p.lineage[0].text("packaging"); !slices.Contains(knownPackagings, packaging) {
		return stage.Blindf("the Maven packaging %s is not known", packaging)
	}
	p.FS.ReadTreeAndLinks(path.Join(p.dir, "src/main"), "under src/main, which Maven builds", nil)
	for dir := p.dir; dir != "/"; dir = path.Dir(dir) {
		p.FS.Read(path.Join(dir, "lombok.config"), "it configures the Java compiler's Lombok plugin")
	}
	for _, classes := range p.expand("${project.build.outputDirectory}") {
		p.FS.ReadTree(stage.Abs(p.dir, classes), "in Maven's output folder, which is packaged", nil)
	}
	if skip, given := p.defines["maven.test.skip"]; !given || skip != "" && skip != "true" {
		p.deriveTests()
	}
	for _, pom := range p.lineage {
		for _, section := range pom.sections() {
			if err := p.claimSection(section); err != nil {
				return err
			}
		}
	}
	return nil
}

// deriveTests makes the tests count if their compiled classes leave the stage.
func (p *project) deriveTests() {
	dirs := append(p.expand("${project.build.testSourceDirectory}"), "src/test")
	for _, pom := range p.lineage {
		for _, section := range pom.sections() {
			for _, dir := range section.all("build", "testResources", "testResource", "directory") {
				dirs = append(dirs, p.expand(dir.text())...)
			}
		}
	}
	built := p.FS.Clone()
	for _, classes := range p.expand("${project.build.testOutputDirectory}") {
		p.FS.Derive(stage.Abs(p.dir, classes), func() {
			for _, dir := range dirs {
				built.ReadTree(stage.Abs(p.dir, dir), "a later stage copies the compiled tests", nil)
			}
		})
	}
}

func (p *project) claimSection(section *element) error {
	if err := checkExtensions(section.all("build", "extensions", "extension")); err != nil {
		return err
	}
	named := slices.Concat(
		section.all("build", "sourceDirectory"), section.all("build", "scriptSourceDirectory"), section.all("build", "sources"),
		section.all("build", "resources"), section.all("build", "filters"), section.all("activation", "file"),
		section.all("dependencies", "dependency", "systemPath"), section.all("dependencyManagement", "dependencies", "dependency", "systemPath"),
		section.all("repositories", "repository", "url"), section.all("pluginRepositories", "pluginRepository", "url"))
	used := section.all("build", "plugins", "plugin")
	for _, plugin := range slices.Concat(used, section.all("build", "pluginManagement", "plugins", "plugin")) {
		switch name := plugin.text("artifactId"); {
		case slices.Contains(buildingPlugins, name):
			settings, err := pluginSettings(plugin)
			if err != nil {
				return err
			}
			named = append(named, settings...)
		case !slices.Contains(idlePlugins, name) && slices.Contains(used, plugin):
			return stage.Blindf("the Maven plugin %s is not known", name)
		}
	}
	for _, setting := range named {
		if err := p.claimSetting(setting); err != nil {
			return err
		}
	}
	return nil
}

// pluginSettings returns a plugin's configuration, less that of executions for tests.
func pluginSettings(plugin *element) ([]*element, error) {
	settings := slices.Concat(plugin.all("configuration"), plugin.all("dependencies", "dependency", "systemPath"))
	for _, execution := range plugin.all("executions", "execution") {
		goals := execution.all("goals", "goal")
		forTests := len(goals) > 0
		for _, goal := range goals {
			if strings.HasPrefix(goal.text(), "test-jar") {
				return nil, stage.Blindf("the Maven goal %s packages the tests", goal.text())
			}
			forTests = forTests && strings.Contains(strings.ToLower(goal.text()), "test")
		}
		if !forTests {
			settings = append(settings, execution.all("configuration")...)
		}
	}
	return settings, nil
}

// claimSetting claims every path that a setting names.
func (p *project) claimSetting(setting *element) error {
	name := strings.ToLower(setting.name())
	switch {
	case strings.Contains(name, "output") || strings.HasPrefix(name, "test") || name == "excludes" || name == "manifestentries":
		return nil
	case len(setting.all("directory")) > 0:
		return p.claimResource(setting)
	case len(setting.Children) == 0:
		return p.claimValue(name, setting.text())
	}
	for _, child := range setting.Children {
		if err := p.claimSetting(child); err != nil {
			return err
		}
	}
	return nil
}

func (p *project) claimValue(name, text string) error {
	namesPath := slices.ContainsFunc([]string{"dir", "file", "path", "root", "source", "filter"}, func(word string) bool { return strings.Contains(name, word) })
	for _, value := range p.expand(text) {
		value = strings.TrimPrefix(value, "file:")
		unknown := stage.IsSymbolic(strings.TrimPrefix(value, p.dir))
		switch {
		case value == "":
		case unknown && namesPath && (name != "source" || strings.Contains(value, "/")):
			if err := p.claimUnknown(value, text); err != nil {
				return err
			}
		case strings.HasPrefix(value, "-") || strings.HasPrefix(value, "@") || namesPath && strings.ContainsAny(value, ",:"):
			stage.Command{FS: p.FS, Dir: p.dir}.ReadPathsIn(value, "named by the POM")
		default:
			p.FS.ReadTreeAndLinks(stage.Abs(p.dir, value), "named by the POM", nil)
		}
	}
	return nil
}

// claimUnknown claims the folder above the unknown part of a path.
func (p *project) claimUnknown(value, text string) error {
	dir := stage.Abs(p.dir, value)
	for stage.IsSymbolic(strings.TrimPrefix(dir, p.dir)) {
		dir = path.Dir(dir)
	}
	if dir == "/" {
		return stage.Blindf("the POM names %s, whose value is not known", text)
	}
	p.FS.ReadTreeAndLinks(dir, "the POM names "+text, nil)
	return nil
}

func (p *project) claimResource(resource *element) error {
	includes, allKnown := p.patterns(resource.all("includes", "include"))
	excludes, _ := p.patterns(slices.DeleteFunc(resource.all("excludes", "exclude"), func(e *element) bool {
		return len(p.expand(e.text())) > 1 // It excludes under one profile only.
	}))
	keep := func(rel string) bool {
		return (len(includes) == 0 || !allKnown || matchesAny(includes, rel)) && !matchesAny(excludes, rel)
	}
	text := resource.text("directory")
	for _, dir := range p.expand(text) {
		if !stage.IsSymbolic(strings.TrimPrefix(dir, p.dir)) {
			p.FS.ReadTreeAndLinks(stage.Abs(p.dir, dir), "a resource that the POM names", keep)
		} else if err := p.claimUnknown(dir, text); err != nil {
			return err
		}
	}
	return nil
}

// antEscaper keeps literal the characters that only doublestar treats as special.
var antEscaper = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

func (p *project) patterns(elements []*element) (patterns []string, allKnown bool) {
	allKnown = true
	for _, e := range elements {
		for _, pattern := range p.expand(e.text()) {
			if stage.IsSymbolic(pattern) || strings.HasPrefix(pattern, "%") || strings.Contains(pattern, ",") {
				allKnown = false
				continue
			}
			if strings.HasSuffix(pattern, "/") {
				pattern += "**"
			}
			patterns = append(patterns, antEscaper.Replace(strings.TrimPrefix(path.Clean(pattern), "/")))
		}
	}
	return patterns, allKnown
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}
