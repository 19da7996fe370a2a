package golang

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// build is one run of a Go tool.
type build struct {
	*Toolchain
	stage.Command

	modules  []module
	vendors  []string
	requires [][]string
	// downloads is set once an import comes from a module that is not in the stage.
	downloads bool
	ignoreTag bool

	// roots and packages are the folders of the targets, and of their closure.
	roots    []string
	packages map[string]bool
	imports  map[string]bool
	listings map[string][]stage.File
}

// reasons explains the files that one walk of the imports reaches.
type reasons struct {
	// inRoot is for the Go files of a package that is itself a target.
	inRoot string
	other  string
}

func reasonsFor(target string) reasons {
	return reasons{inRoot: "compiled as " + target, other: "imported by " + target}
}

func (t *Toolchain) newBuild(command stage.Command) *build {
	return &build{
		Toolchain: t, Command: command,
		packages: map[string]bool{}, imports: map[string]bool{}, listings: map[string][]stage.File{},
	}
}

// compile claims the import closure of the targets.
func (b *build) compile(targets []string) error {
	if err := b.loadModules(); err != nil {
		return err
	}
	if len(targets) == 0 {
		targets = []string{"."}
	}
	for _, target := range targets {
		if err := b.target(target); err != nil {
			return err
		}
	}
	for _, root := range b.roots {
		b.FS.Read(path.Join(root, "default.pgo"), "the profile that guides the Go compiler")
	}
	return b.replacedModules()
}

// replacedModules claims all of a replaced module once any dependency is
// downloaded: that dependency's imports cannot be seen, and may lead into it.
func (b *build) replacedModules() error {
	for _, m := range b.modules {
		if !m.replaced || !b.downloads {
			continue
		}
		why := "in a local replacement of " + m.path + ", which a dependency may import"
		for _, dir := range b.packagesUnder(m.dir) {
			if slices.Contains(strings.Split(dir[len(m.dir):], "/"), "internal") && !b.hasNestedModule(m.path) {
				continue // Other modules cannot import it.
			}
			if err := b.visit(dir, reasons{inRoot: why, other: why}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *build) list(dir string) []stage.File {
	files, ok := b.listings[dir]
	if !ok {
		files = b.FS.ListExcept(dir, func(name string) bool { return isHidden(name) || strings.HasSuffix(name, "_test.go") })
		b.listings[dir] = files
	}
	return files
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

// isPackage is also true inside a submodule, where visit then gives up.
func (b *build) isPackage(dir string) bool {
	return slices.ContainsFunc(b.list(dir), func(f stage.File) bool { return f.Mode != tree.Dir && path.Ext(f.Name) == ".go" }) ||
		b.FS.Stat(dir).Mode == tree.Submodule
}

func (b *build) visit(dir string, why reasons) error {
	if b.packages[dir] {
		return nil
	}
	b.packages[dir] = true
	if b.FS.Stat(dir).Mode == tree.Submodule {
		return stage.Blindf("the Go package %s is in a submodule", dir)
	}
	if b.FS.Overwritten(dir) || slices.ContainsFunc(b.FS.Written(), func(w string) bool { return path.Dir(w) == dir && maybeSource(w) }) {
		return stage.Blindf("an earlier step writes into the Go package %s", dir)
	}
	for _, file := range b.list(dir) {
		extension := path.Ext(file.Name)
		if extension != ".go" && !slices.Contains(nativeExtensions, extension) {
			continue
		}
		if file.Mode == tree.Symlink {
			file = b.FS.Stat(file.Path)
		}
		var err error
		switch {
		case !file.Mode.IsFile():
		case extension == ".go":
			err = b.goFile(dir, file, why, false)
		default:
			err = b.nativeFile(dir, file, why.other)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// maybeSource reports whether a path, which may end in a wildcard, can name a file with imports or includes.
func maybeSource(name string) bool {
	extension := path.Ext(name)
	return extension == ".go" || slices.Contains(nativeExtensions, extension) || strings.HasSuffix(name, "*")
}

func (b *build) goFile(dir string, file stage.File, why reasons, named bool) error {
	parsed, err := b.sources.Get(b.FS.Tree, file.Source, file.Entry)
	if err != nil || parsed.needsIgnoreTag && !named && !b.ignoreTag {
		return err
	}
	if slices.Contains(b.roots, dir) {
		b.FS.Claims.File(file.Source, why.inRoot)
	} else {
		b.FS.Claims.File(file.Source, why.other)
	}
	for _, pattern := range parsed.embeds {
		if err := b.embed(dir, pattern, file.Source); err != nil {
			return err
		}
	}
	if parsed.usesC {
		if err := b.cgo(dir, parsed.preamble); err != nil {
			return err
		}
	}
	for _, importPath := range parsed.imports {
		if b.imports[importPath] {
			continue
		}
		b.imports[importPath] = true
		dirs, err := b.locate(importPath)
		if err != nil {
			return err
		}
		for _, imported := range dirs {
			if err := b.visit(imported, why); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *build) embed(dir, pattern, by string) error {
	pattern, all := strings.CutPrefix(pattern, "all:")
	why := fmt.Sprintf("embedded by %s", by)
	full := path.Join(dir, pattern)
	filled := false
	for _, match := range b.FS.Glob(full) {
		b.FS.ReadTree(match.Path, why, func(rel string) bool {
			return all || !slices.ContainsFunc(strings.Split(rel, "/"), isHidden)
		})
		filled = filled || match.Mode != tree.Dir && !stage.IsPlaceholder(match.Name) ||
			slices.ContainsFunc(b.FS.List(match.Path), func(f stage.File) bool { return !stage.IsPlaceholder(f.Name) })
	}
	first, _, _ := strings.Cut(pattern, "/")
	if filled || slices.ContainsFunc(b.FS.Written(), func(w string) bool { return strings.HasPrefix(w, path.Join(dir, first)) }) {
		return nil
	}
	return stage.Blindf("%s embeds %s, which is not in the repository, so something generates it", by, pattern)
}
