package maven

import (
	"path"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
	"github.com/holdfast-release/holdfast/internal/tree"
)

var (
	knownGoals = strings.Fields(`clean validate initialize generate-sources process-sources generate-resources
		process-resources compile process-classes test-compile test prepare-package package verify install
		spring-boot:repackage dependency:copy-dependencies dependency:build-classpath help:evaluate`)
	// downloadGoals read the POMs alone.
	downloadGoals = strings.Fields(`dependency:go-offline dependency:resolve dependency:resolve-plugins
		dependency:tree`)

	versionOptions = strings.Fields("-v --version -version")
	fileOptions    = strings.Fields("-s --settings -gs --global-settings -t --toolchains -gt --global-toolchains")
	valueOptions   = strings.Fields(`-f --file -D --define -P --activate-profiles -pl --projects -T --threads
		-rf --resume-from -l --log-file -b --builder --color`)
	// failureOptions start with -f, but name no file.
	failureOptions = strings.Fields("-fae -ff -fn")

	// javaVariables may point Maven or its JVM at files in the stage.
	javaVariables = strings.Fields(`MAVEN_OPTS JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS JAVA_HOME MAVEN_HOME M2_HOME
		MAVEN_CONFIG`)
)

// commandLine returns Maven's arguments, after those from the environment.
func (b *build) commandLine() []string {
	return slices.Concat(strings.Fields(b.Env["MAVEN_ARGS"]), b.Args[1:])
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

// options applies options and goals.
func (b *build) options(args []string) error {
	for len(args) > 0 {
		name, value, attached := splitOption(args[0])
		args = args[1:]
		takesValue := slices.Contains(fileOptions, name) || slices.Contains(valueOptions, name)
		if takesValue && !attached && len(args) > 0 {
			value = args[0]
			args = args[1:]
		}
		if err := b.option(name, value); err != nil {
			return err
		}
	}
	return nil
}

// splitOption splits --name=value, and -Dkey=value into -D and key=value.
func splitOption(arg string) (name, value string, attached bool) {
	name, value, attached = strings.Cut(arg, "=")
	if name != "-D" && strings.HasPrefix(name, "-D") {
		return "-D", strings.TrimPrefix(arg, "-D"), true
	}
	return name, value, attached
}

func (b *build) option(name, value string) error {
	switch {
	case slices.Contains(fileOptions, name):
		b.FS.ReadNamed(b.Path(value), "Maven's settings")
	case name == "-f" || name == "--file":
		b.pom = b.Path(value)
	case name == "-D" || name == "--define":
		key, setting, _ := strings.Cut(value, "=")
		b.defines[key] = setting
		if setting != "" {
			b.FS.ReadTree(b.Path(setting), "named by -D"+key, nil)
		}
	case mayHaveFileAttached(name):
		return stage.Unsupportedf("the Maven option %s is not followed", name)
	case strings.HasPrefix(name, "-") || slices.Contains(downloadGoals, name):
		// It reads no more than the POMs.
	case slices.Contains(knownGoals, name):
		b.compiles = true
	default:
		return stage.Unsupportedf("the Maven goal %s is not known", name)
	}
	return nil
}

// mayHaveFileAttached is true for an option such as -fother.xml or -ssettings.xml.
func mayHaveFileAttached(option string) bool {
	if slices.Contains(failureOptions, option) {
		return false
	}
	return strings.HasPrefix(option, "-f") || strings.HasPrefix(option, "-s")
}

// dotMvn claims the .mvn folder, and applies the options and extensions in it.
func (b *build) dotMvn() error {
	root, found := b.findRoot()
	b.root = root
	if !found {
		return nil
	}
	dir := path.Join(root, ".mvn")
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
	// The command line wins over both files, so it is applied again. The POM is already chosen.
	pom := b.pom
	if err := b.options(slices.Concat(options, b.commandLine())); err != nil {
		return err
	}
	b.pom = pom
	return b.checkExtensionsFile(path.Join(dir, "extensions.xml"))
}

// findRoot returns the nearest folder above the POM that holds .mvn, or else the POM's own.
func (b *build) findRoot() (root string, found bool) {
	for dir := path.Dir(b.pom); ; dir = path.Dir(dir) {
		if b.FS.Stat(path.Join(dir, ".mvn")).Mode == tree.Dir {
			return dir, true
		}
		if dir == "/" {
			return path.Dir(b.pom), false
		}
	}
}

func (b *build) checkExtensionsFile(name string) error {
	file := b.FS.Stat(name)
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
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(content)) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			words = append(words, strings.Fields(line)...)
		}
	}
	return words, nil
}
