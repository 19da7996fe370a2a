package maven

import (
	"path"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
)

var (
	// buildingPlugins read src/main and the paths in their configuration.
	buildingPlugins = strings.Fields(`
		maven-compiler-plugin maven-jar-plugin maven-war-plugin maven-resources-plugin maven-dependency-plugin
		maven-shade-plugin maven-source-plugin maven-javadoc-plugin protobuf-maven-plugin
		build-helper-maven-plugin spring-boot-maven-plugin kotlin-maven-plugin flatten-maven-plugin
		avro-maven-plugin antlr4-maven-plugin`)
	// nonBuildingPlugins check, stamp or upload. They can fail a build, but add no file of the repository to it.
	nonBuildingPlugins = strings.Fields(`
		maven-surefire-plugin maven-failsafe-plugin maven-enforcer-plugin maven-checkstyle-plugin maven-pmd-plugin
		maven-clean-plugin maven-install-plugin maven-deploy-plugin maven-release-plugin maven-gpg-plugin
		maven-site-plugin maven-toolchains-plugin os-maven-plugin jacoco-maven-plugin spotbugs-maven-plugin
		versions-maven-plugin buildnumber-maven-plugin git-commit-id-plugin git-commit-id-maven-plugin
		nexus-staging-maven-plugin lifecycle-mapping`)
	knownPackagings = []string{"", "jar", "war", "pom"}
)

func checkExtensions(extensions []*element) error {
	for _, extension := range extensions {
		name := extension.text("artifactId")
		if name != "os-maven-plugin" && !strings.HasPrefix(name, "wagon-") {
			return stage.Unsupportedf("the Maven extension %s is not known", name)
		}
	}
	return nil
}

// claim claims what the module compiles and packages.
func (p *project) claim() error {
	packaging := p.lineage[0].text("packaging")
	if !slices.Contains(knownPackagings, packaging) {
		return stage.Unsupportedf("the Maven packaging %s is not known", packaging)
	}
	p.FS.ReadTreeAndLinks(path.Join(p.dir, "src/main"), "under src/main, which Maven builds", nil)
	for dir := p.dir; dir != "/"; dir = path.Dir(dir) {
		p.FS.Read(path.Join(dir, "lombok.config"), "it configures the Java compiler's Lombok plugin")
	}
	for _, classes := range p.expand("${project.build.outputDirectory}") {
		p.FS.ReadTree(stage.Abs(p.dir, classes), "in Maven's output folder, which is packaged", nil)
	}
	if !p.skipsTests() {
		p.deriveTests()
	}
	for _, section := range p.sections() {
		if err := p.claimSection(section); err != nil {
			return err
		}
	}
	return nil
}

// skipsTests reports whether the tests are not even compiled.
func (p *project) skipsTests() bool {
	skip, given := p.defines["maven.test.skip"]
	return given && (skip == "" || skip == "true")
}

// deriveTests makes the tests count if their compiled classes leave the stage.
func (p *project) deriveTests() {
	dirs := append(p.expand("${project.build.testSourceDirectory}"), "src/test")
	for _, section := range p.sections() {
		for _, dir := range section.all("build", "testResources", "testResource", "directory") {
			dirs = append(dirs, p.expand(dir.text())...)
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
		section.all("build", "sourceDirectory"),
		section.all("build", "scriptSourceDirectory"),
		section.all("build", "sources"),
		section.all("build", "resources"),
		section.all("build", "filters"),
		section.all("activation", "file"),
		section.all("dependencies", "dependency", "systemPath"),
		section.all("dependencyManagement", "dependencies", "dependency", "systemPath"),
		section.all("repositories", "repository", "url"),
		section.all("pluginRepositories", "pluginRepository", "url"),
	)
	used := section.all("build", "plugins", "plugin")
	managed := section.all("build", "pluginManagement", "plugins", "plugin")
	for _, plugin := range slices.Concat(used, managed) {
		name := plugin.text("artifactId")
		switch {
		case slices.Contains(buildingPlugins, name):
			settings, err := pluginSettings(plugin)
			if err != nil {
				return err
			}
			named = append(named, settings...)
		case !slices.Contains(nonBuildingPlugins, name) && slices.Contains(used, plugin):
			return stage.Unsupportedf("the Maven plugin %s is not known", name)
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
				return nil, stage.Unsupportedf("the Maven goal %s packages the tests", goal.text())
			}
			if !strings.Contains(strings.ToLower(goal.text()), "test") {
				forTests = false
			}
		}
		if !forTests {
			settings = append(settings, execution.all("configuration")...)
		}
	}
	return settings, nil
}
