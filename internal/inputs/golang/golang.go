// Package golang works out which files the go command would read, without a Go
// toolchain. It takes the import closure for every platform and build tag, so
// it may claim more than one build reads, but never less. What it cannot follow
// is a stage.Blind error.
package golang

import (
	"path"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// Toolchain caches parsed files by object id, across builds and commits.
type Toolchain struct {
	sources   *tree.Parsed[source]
	manifests *tree.Parsed[manifest]
	headers   *tree.Parsed[[]string]
	licences  *tree.Parsed[licence]
}

// New returns a Toolchain with empty caches.
func New() *Toolchain {
	return &Toolchain{
		sources: tree.NewParsed(parseSource), manifests: tree.NewParsed(parseManifest),
		headers: tree.NewParsed(includes), licences: tree.NewParsed(classifyLicence),
	}
}

var (
	valueFlags  = strings.Fields("C o p asmflags buildmode compiler gccgoflags gcflags installsuffix ldflags mod pgo pkgdir tags covermode coverpkg f")
	switchFlags = strings.Fields("a n v x i race msan asan cover work buildvcs linkshared modcacherw trimpath json m e deps u d t")
	// pathVariables may point a compiler or linker at files in the stage.
	pathVariables = strings.Fields("GOROOT GOMODCACHE GOPROXY CGO_LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH")
)

// Go claims what a run of the go command reads.
func (t *Toolchain) Go(command stage.Command) error {
	args := command.Args[1:]
	if len(args) > 2 && args[0] == "-C" {
		command.Dir, args = command.Path(args[1]), args[2:]
	}
	if len(args) == 0 {
		return nil
	}
	b := t.newBuild(command)
	switch verb := args[0]; verb {
	case "version", "clean", "telemetry", "env", "help":
		return nil
	case "list":
		if slices.Contains(args, "-m") {
			return b.moduleFilesOnly()
		}
		return b.build(args[1:])
	case "build", "install":
		return b.build(args[1:])
	case "vet":
		return nil // It can fail the build, but leaves nothing behind.
	case "get":
		if len(args) > 1 && !slices.ContainsFunc(args[1:], func(arg string) bool { return strings.HasPrefix(arg, ".") }) {
			return b.moduleFilesOnly()
		}
		return b.tidy()
	case "mod", "work":
		return b.mod(args)
	default:
		return stage.Blindf("go %s runs or rewrites the repository's code", verb)
	}
}

// StoreSettings applies "go env -w" to the stored settings, and reports whether the command is that.
func StoreSettings(command stage.Command, stored map[string]string) bool {
	if len(command.Args) < 3 || command.Args[1] != "env" || command.Args[2] != "-w" {
		return false
	}
	for _, setting := range command.Args[3:] {
		name, value, _ := strings.Cut(setting, "=")
		stored[name] = value
	}
	return true
}

func (b *build) mod(args []string) error {
	switch strings.Join(args[:min(2, len(args))], " ") {
	case "mod download", "mod verify", "mod graph", "mod why":
		return b.moduleFilesOnly()
	case "mod tidy", "mod vendor", "work sync", "work vendor":
		return b.tidy()
	}
	b.FS.Write(b.Path("go." + args[0]))
	return stage.Blindf("go %s rewrites the module files", strings.Join(args[:min(2, len(args))], " "))
}

// moduleFilesOnly serves commands that often run before the source is copied in.
func (b *build) moduleFilesOnly() error {
	if b.findUp("go.mod") == "" && b.workspace() == "" && !stage.IsSymbolic(b.Dir) {
		return nil
	}
	return b.loadModules()
}

// tidy can change the versions that are built, from the imports of any Go file.
func (b *build) tidy() error {
	if err := b.loadModules(); err != nil {
		return err
	}
	for _, m := range b.modules {
		b.FS.ReadTree(m.dir, "its imports can change the versions that the go command selects", func(rel string) bool { return path.Ext(rel) == ".go" })
	}
	return nil
}

func (b *build) build(args []string) error {
	// Each word stands alone, so one that is unknown does not hide the rest.
	for flag := range strings.FieldsSeq(b.Env["GOFLAGS"]) {
		if _, err := b.flags([]string{strings.Trim(flag, `'"`)}); err != nil {
			return err
		}
	}
	if settings := b.Env["GOENV"]; settings != "" && b.FS.Stat(b.Path(settings)).Exists() {
		return stage.Blindf("GOENV names a file from the repository")
	}
	targets, err := b.flags(args)
	if err != nil {
		return err
	}
	if len(targets) > 0 && strings.Contains(targets[0], "@") {
		return nil // A versioned target is downloaded, and ignores the local module.
	}
	for _, compiler := range []string{"CC", "CXX"} {
		if program, _, _ := strings.Cut(b.Env[compiler], " "); strings.Contains(program, "/") && b.FS.Stat(b.Path(program)).Exists() {
			return stage.Blindf("%s is a program from the repository", compiler)
		}
	}
	for _, name := range slices.Concat(pathVariables, []string{"CC", "CXX"}) {
		if strings.Contains(b.Env[name], "/") {
			b.ReadPathsIn(b.Env[name], "named by "+name)
		}
	}
	return b.compile(targets)
}

// flags applies the leading flags, and returns the arguments after them.
func (b *build) flags(args []string) ([]string, error) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		name, value, attached := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		args = args[1:]
		switch {
		case name == "":
			return args, nil
		case slices.Contains(switchFlags, name):
			continue
		case !slices.Contains(valueFlags, name):
			return nil, stage.Blindf("the go flag -%s is not followed", name)
		case !attached && len(args) > 0:
			value, args = args[0], args[1:]
		}
		switch name {
		case "C":
			b.Dir = b.Path(value)
		case "o":
			b.FS.Output(b.Path(value))
		case "tags":
			b.ignoreTag = b.ignoreTag || strings.Contains(value, "ignore")
		case "pgo", "pkgdir":
			if value != "" {
				b.FS.ReadNamed(b.Path(value), "named by -"+name)
			}
		case "ldflags", "gcflags", "asmflags":
			if strings.Contains(value, "-extld") || strings.Contains(value, "-I") || strings.Contains(value, "-L") || strings.HasPrefix(value, "@") {
				b.ReadPathsIn(value, "named by -"+name)
			}
		}
	}
	return args, nil
}

// Ko claims what "ko build" reads.
func (t *Toolchain) Ko(command stage.Command) error {
	if len(command.Args) < 2 || command.Args[1] != "build" && command.Args[1] != "publish" {
		return stage.Blindf("only ko build is understood")
	}
	var targets []string
	for _, arg := range command.Args[2:] {
		if strings.HasPrefix(arg, ".") || strings.HasPrefix(arg, "ko://") {
			targets = append(targets, strings.TrimPrefix(arg, "ko://"))
		}
	}
	if len(targets) == 0 {
		targets = []string{"./..."}
	}
	return t.Packages(command, targets)
}

// Packages claims what a build of the targets by ko or a Makefile reads.
func (t *Toolchain) Packages(command stage.Command, targets []string) error {
	b := t.newBuild(command)
	if err := b.compile(targets); err != nil {
		return err
	}
	for _, root := range b.roots {
		b.FS.ReadTreeAndLinks(path.Join(root, "kodata"), "ko copies kodata into the image", nil)
	}
	b.FS.Read(b.Path(".ko.yaml"), "it configures ko")
	return nil
}
