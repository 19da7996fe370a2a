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
		for _, dir := range b.packagesUnder(m.dir) {
			if err := b.visit(dir, "in a local replacement of "+m.path+", which a dependency may import"); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *build) target(target string) error {
	if stage.IsSymbolic(strings.TrimPrefix(target, b.Dir)) {
		return stage.Blindf("the Go target %s is only known at build time", target)
	}
	if strings.HasSuffix(target, ".go") {
		return b.fileTarget(target)
	}
	dirs, err := b.targetDirs(target)
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		b.roots = append(b.roots, dir)
		if err := b.visit(dir, "imported by "+target); err != nil {
			return err
		}
	}
	return nil
}

func (b *build) targetDirs(target string) ([]string, error) {
	prefix, _, recursive := strings.Cut(target, "...")
	var dirs []string
	switch local := strings.HasPrefix(target, ".") || path.IsAbs(target); {
	case local && recursive:
		dirs = b.packagesUnder(b.Path(path.Dir(prefix)))
	case local || stage.IsGlob(target):
		for _, dir := range b.FS.Glob(b.Path(target)) {
			if b.isPackage(dir.Path) {
				dirs = append(dirs, dir.Path)
			}
		}
	case recursive || slices.Contains([]string{"all", "tool", "work"}, target):
		for _, m := range b.modules {
			dirs = append(dirs, b.packagesUnder(m.dir)...)
		}
		for _, vendor := range b.vendors {
			dirs = append(dirs, b.packagesUnder(vendor)...)
		}
	default:
		return b.locate(target)
	}
	if len(dirs) == 0 {
		return nil, stage.Blindf("the Go target %s has no source in the stage", target)
	}
	return dirs, nil
}

// fileTarget is a build of named files: the other Go files beside them are not read.
func (b *build) fileTarget(target string) error {
	files := b.FS.Glob(b.Path(target))
	if len(files) == 0 || b.FS.Overwritten(b.Path(target)) {
		return stage.Blindf("the Go target %s does not come straight from the repository", target)
	}
	dir := path.Dir(b.Path(target))
	b.roots = append(b.roots, dir)
	for _, file := range files {
		if strings.HasSuffix(file.Name, "_test.go") {
			continue
		}
		if err := b.goFile(dir, file, "imported by "+target, true); err != nil {
			return err
		}
	}
	return nil
}

func (b *build) list(dir string) []stage.File {
	files, ok := b.listings[dir]
	if !ok {
		files = slices.DeleteFunc(b.FS.List(dir), func(f stage.File) bool {
			return isHidden(f.Name) || strings.HasSuffix(f.Name, "_test.go")
		})
		b.listings[dir] = files
	}
	return files
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

// isPackage is also true inside a submodule, where visit then gives up.
func (b *build) isPackage(dir string) bool {
	return b.FS.Stat(dir).Mode == tree.Submodule ||
		slices.ContainsFunc(b.list(dir), func(f stage.File) bool { return f.Mode != tree.Dir && path.Ext(f.Name) == ".go" })
}

// packagesUnder expands "dir/...".
func (b *build) packagesUnder(dir string) []string {
	var dirs []string
	if b.isPackage(dir) {
		dirs = append(dirs, dir)
	}
	for _, child := range b.list(dir) {
		if child.Mode != tree.Dir && child.Mode != tree.Submodule || child.Name == "testdata" || child.Name == "vendor" {
			continue
		}
		nested := b.FS.Read(path.Join(child.Path, "go.mod"), "it takes its folder out of the Go build").Mode.IsFile()
		if !nested || slices.ContainsFunc(b.modules, func(m module) bool { return m.dir == child.Path }) {
			dirs = append(dirs, b.packagesUnder(child.Path)...)
		}
	}
	return dirs
}

func (b *build) visit(dir, why string) error {
	if b.packages[dir] {
		return nil
	}
	b.packages[dir] = true
	if b.FS.Stat(dir).Mode == tree.Submodule {
		return stage.Blindf("the Go package %s is in a submodule", dir)
	}
	if b.FS.Overwritten(dir) || slices.ContainsFunc(b.FS.Written(), func(w string) bool { return path.Dir(w) == dir && path.Ext(w) == ".go" }) {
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
			err = b.nativeFile(dir, file, why)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *build) goFile(dir string, file stage.File, why string, named bool) error {
	parsed, err := b.sources.Get(b.FS.Tree, file.Source, file.Entry)
	if err != nil || parsed.needsIgnoreTag && !named && !b.ignoreTag {
		return err
	}
	if slices.Contains(b.roots, dir) {
		b.FS.Claims.File(file.Source, strings.Replace(why, "imported by", "compiled as", 1))
	} else {
		b.FS.Claims.File(file.Source, why)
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
