// Package maven works out which files a Maven build would put into its output,
// without Maven. Every profile is taken to be active. A plugin, goal or parent
// POM that it does not know is a stage.UnsupportedError.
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

// build is one run of Maven.
type build struct {
	*Toolchain
	stage.Command

	pom string
	// root is the folder that holds .mvn, or else that of the POM.
	root string
	// defines are the properties given with -D.
	defines map[string]string
	// compiles is false when every goal only downloads.
	compiles bool
	visited  map[string]bool
}

// Maven claims what a run of mvn or its wrapper reads.
func (t *Toolchain) Maven(command stage.Command) error {
	if len(command.Args) == 2 && slices.Contains(versionOptions, command.Args[1]) {
		return nil
	}
	b := &build{
		Toolchain: t,
		Command:   command,
		pom:       command.Path("pom.xml"),
		defines:   map[string]string{},
		visited:   map[string]bool{},
	}
	for _, name := range javaVariables {
		if strings.Contains(command.Env[name], "/") {
			b.ReadPathsIn(command.Env[name], "named by "+name)
		}
		b.systemProperties(command.Env[name])
	}
	if err := b.options(b.commandLine()); err != nil {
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

func (b *build) load(name string) (*element, error) {
	file := b.FS.Read(name, "a POM of the Maven build")
	if !file.Mode.IsFile() || b.FS.Overwritten(name) {
		return nil, stage.Unsupportedf("%s does not come straight from the repository", name)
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

// module claims a module and those below it.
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
	for _, child := range p.children() {
		if err := b.module(b.pomAt(p.dir, child)); err != nil {
			return err
		}
	}
	return nil
}
