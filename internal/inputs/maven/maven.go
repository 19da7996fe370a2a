// Package maven works out which files a Maven build would put into its output,
// without Maven. Every profile is taken to be active. A plugin, goal or parent
// POM that it does not know is a stage.Blind error.
package maven

import (
	"path"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// Toolchain caches parsed POMs by object id, across builds and commits.
type Toolchain struct {
	poms *tree.Parsed[*element]
}

// New returns a Toolchain with an empty cache.
func New() *Toolchain { return &Toolchain{poms: tree.NewParsed(parsePOM)} }

var (
	knownGoals = strings.Fields(`clean validate initialize generate-sources process-sources generate-resources process-resources
		compile process-classes test-compile test prepare-package package verify install
		spring-boot:repackage dependency:copy-dependencies dependency:build-classpath help:evaluate`)
	// downloadGoals read the POMs alone.
	downloadGoals = strings.Fields("dependency:go-offline dependency:resolve dependency:resolve-plugins dependency:tree")
	fileOptions   = strings.Fields("-s --settings -gs --global-settings -t --toolchains -gt --global-toolchains")
	// javaVariables may point Maven or its JVM at files in the stage.
	javaVariables = strings.Fields("MAVEN_OPTS JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS JAVA_HOME MAVEN_HOME M2_HOME MAVEN_CONFIG")
	valueOptions  = strings.Fields("-f --file -D --define -P --activate-profiles -pl --projects -T --threads -rf --resume-from -l --log-file -b --builder --color")
)

// build is one run of Maven.
type build struct {
	*Toolchain
	stage.Command

	pom     string
	root    string
	defines map[string]string
	// compiles is false when every goal only downloads.
	compiles bool
	visited  map[string]bool
}

// Maven claims what a run of mvn or its wrapper reads.
func (t *Toolchain) Maven(command stage.Command) error {
	b := &build{Toolchain: t, Command: command, pom: command.Path("pom.xml"), defines: map[string]string{}, visited: map[string]bool{}}
	if len(command.Args) == 2 && slices.Contains([]string{"-v", "--version", "-version"}, command.Args[1]) {
		return nil
	}
	for _, name := range javaVariables {
		if strings.Contains(command.Env[name], "/") {
			b.ReadPathsIn(command.Env[name], "named by "+name)
		}
		b.systemProperties(command.Env[name])
	}
	if err := b.options(append(strings.Fields(command.Env["MAVEN_ARGS"]), command.Args[1:]...)); err != nil {
		return err
	}
	if b.FS.Stat(b.pom).Mode == tree.Dir {
		b.pom = path.Join(b.pom, "pom.xml")
	}
	if err := b.dotMvn(); err != nil {
		return err
	}
	return b.module(b.pom)
}

// systemProperties takes the -D options of the JVM, which override a POM's properties.
func (b *build) systemProperties(options string) {
	for option := range strings.FieldsSeq(options) {
		if definition, ok := strings.CutPrefix(option, "-D"); ok {
			key, value, _ := strings.Cut(definition, "=")
			b.defines[key] = value
		}
	}
}

func (b *build) options(args []string) error {
	for ; len(args) > 0; args = args[1:] {
		name, value, attached := strings.Cut(args[0], "=")
		if len(name) > 2 && strings.HasPrefix(name, "-D") {
			name, value, attached = "-D", args[0][2:], true
		}
		takesFile := slices.Contains(fileOptions, name)
		if (takesFile || slices.Contains(valueOptions, name)) && !attached && len(args) > 1 {
			value, args = args[1], args[1:]
		}
		switch {
		case takesFile:
			b.FS.ReadNamed(b.Path(value), "Maven's settings")
		case name == "-f" || name == "--file":
			b.pom = b.Path(value)
		case name == "-D" || name == "--define":
			key, setting, _ := strings.Cut(value, "=")
			b.defines[key] = setting
			if setting != "" {
				b.FS.ReadTree(b.Path(setting), "named by -D"+key, nil)
			}
		case strings.HasPrefix(name, "-f") && !slices.Contains([]string{"-fae", "-ff", "-fn"}, name), strings.HasPrefix(name, "-s"):
			return stage.Blindf("the Maven option %s is not followed", name)
		case strings.HasPrefix(name, "-") || slices.Contains(downloadGoals, name):
		case slices.Contains(knownGoals, name):
			b.compiles = true
		default:
			return stage.Blindf("the Maven goal %s is not known", name)
		}
	}
	return nil
}

// dotMvn claims the .mvn folder, and applies the options and extensions in it.
func (b *build) dotMvn() error {
	for b.root = path.Dir(b.pom); b.FS.Stat(path.Join(b.root, ".mvn")).Mode != tree.Dir; b.root = path.Dir(b.root) {
		if b.root == "/" {
			b.root = path.Dir(b.pom)
			return nil
		}
	}
	dir := path.Join(b.root, ".mvn")
	b.FS.ReadTreeAndLinks(dir, "Maven's own configuration", nil)
	jvmOptions, err := b.optionsFile(path.Join(dir, "jvm.config"))
	if err != nil {
		return err
	}
	b.systemProperties(strings.Join(jvmOptions, " "))
	options, err := b.optionsFile(path.Join(dir, "maven.config"))
	if err != nil {
		return err
	}
	// The command line wins over both.
	pom := b.pom
	if err := b.options(slices.Concat(options, strings.Fields(b.Env["MAVEN_ARGS"]), b.Args[1:])); err != nil {
		return err
	}
	b.pom = pom
	file := b.FS.Stat(path.Join(dir, "extensions.xml"))
	if !file.Mode.IsFile() {
		return nil
	}
	extensions, err := b.poms.Get(b.FS.Tree, file.Source, file.Entry)
	if err != nil {
		return err
	}
	return checkExtensions(extensions.all("extension"))
}

// optionsFile returns the words of a file of options, which may be absent.
func (b *build) optionsFile(name string) (words []string, err error) {
	file := b.FS.Stat(name)
	if !file.Mode.IsFile() {
		return nil, nil
	}
	content, err := b.FS.Tree.Read(file.Source, file.Entry)
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "#") {
			words = append(words, strings.Fields(line)...)
		}
	}
	return words, err
}

func (b *build) load(name string) (*element, error) {
	file := b.FS.Read(name, "a POM of the Maven build")
	if !file.Mode.IsFile() || b.FS.Overwritten(name) {
		return nil, stage.Blindf("%s does not come straight from the repository", name)
	}
	return b.poms.Get(b.FS.Tree, file.Source, file.Entry)
}

// pomAt accepts a POM or the folder that holds it.
func (b *build) pomAt(dir, name string) string {
	name = stage.Abs(dir, name)
	if b.FS.Stat(name).Mode.IsFile() {
		return name
	}
	return path.Join(name, "pom.xml")
}

func (b *build) module(name string) error {
	if b.visited[name] {
		return nil
	}
	b.visited[name] = true
	p, err := b.project(name)
	if err != nil {
		return err
	}
	if b.compiles {
		if err := p.claim(); err != nil {
			return err
		}
	}
	for _, section := range p.lineage[0].sections() {
		for _, module := range append(section.all("modules", "module"), section.all("subprojects", "subproject")...) {
			for _, child := range p.expand(module.text()) {
				if err := b.module(b.pomAt(p.dir, child)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
