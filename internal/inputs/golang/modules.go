package golang

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// manifest is the part of a go.mod or go.work that decides where packages live.
type manifest struct {
	module   string
	requires []string
	uses     []string
	// replaces lists only replacements by a local folder.
	replaces []module
}

// module is a module whose source is in the stage.
type module struct {
	path, dir string
	replaced  bool
}

// parseManifest reads the syntax alone, so a directive from a newer Go is no error.
func parseManifest(content []byte) (manifest, error) {
	// ParseLax would drop "replace" and "use" from its typed result, but keeps their lines.
	file, err := modfile.ParseLax("go.mod", content, func(_, version string) (string, error) { return version, nil })
	if err != nil {
		return manifest{}, err
	}
	var m manifest
	for _, statement := range file.Syntax.Stmt {
		switch statement := statement.(type) {
		case *modfile.Line:
			m.add(statement.Token[0], statement.Token[1:])
		case *modfile.LineBlock:
			for _, line := range statement.Line {
				m.add(statement.Token[0], line.Token)
			}
		}
	}
	return m, nil
}

func (m *manifest) add(verb string, tokens []string) {
	if len(tokens) == 0 {
		return
	}
	first, last := strings.Trim(tokens[0], "\"`"), strings.Trim(tokens[len(tokens)-1], "\"`")
	switch verb {
	case "module":
		m.module = first
	case "require":
		m.requires = append(m.requires, first)
	case "use":
		m.uses = append(m.uses, first)
	case "replace":
		if modfile.IsDirectoryPath(last) {
			m.replaces = append(m.replaces, module{path: first, dir: last, replaced: true})
		}
	}
}

const moduleFileReason = "a module file of the Go build"

// loadModules claims the module files that any go command reads, and learns
// where local modules live.
func (b *build) loadModules() error {
	if b.Env["GO111MODULE"] == "off" {
		return stage.Blindf("GO111MODULE=off builds without modules")
	}
	var roots []string
	if mod := b.findUp("go.mod"); mod != "" {
		roots = append(roots, path.Dir(mod))
	}
	if work := b.workspace(); work != "" {
		m, err := b.loadManifest(work, work+".sum")
		if err != nil {
			return err
		}
		for _, use := range m.uses {
			roots = append(roots, stage.Abs(path.Dir(work), use))
		}
	}
	if len(roots) == 0 {
		return &stage.Blind{Reason: "no go.mod is in its folder", InBase: true}
	}
	for _, root := range roots {
		m, err := b.loadManifest(path.Join(root, "go.mod"), path.Join(root, "go.sum"))
		if err != nil {
			return err
		}
		b.modules = append(b.modules, module{path: m.module, dir: root})
	}
	return nil
}

func (b *build) workspace() string {
	switch work := b.Env["GOWORK"]; work {
	case "off":
		return ""
	case "", "auto":
		return b.findUp("go.work")
	default:
		return b.Path(work)
	}
}

func (b *build) findUp(name string) string {
	for dir := b.Dir; ; dir = path.Dir(dir) {
		candidate := path.Join(dir, name)
		if b.FS.Stat(candidate).Mode.IsFile() || slices.Contains(b.FS.Written(), candidate) {
			return candidate
		}
		if dir == "/" {
			return ""
		}
	}
}

func (b *build) loadManifest(name, sums string) (manifest, error) {
	file := b.FS.Read(name, moduleFileReason)
	if !file.Mode.IsFile() || b.FS.Overwritten(name) {
		return manifest{}, stage.Blindf("%s does not come straight from the repository", name)
	}
	m, err := b.manifests.Get(b.FS.Tree, file.Source, file.Entry)
	if err != nil {
		return manifest{}, err
	}
	b.FS.Read(sums, moduleFileReason)
	dir := path.Dir(name)
	for _, replacement := range m.replaces {
		replacement.dir = stage.Abs(dir, replacement.dir)
		b.FS.Read(path.Join(replacement.dir, "go.mod"), moduleFileReason)
		b.modules = append(b.modules, replacement)
	}
	if vendor := path.Join(dir, "vendor"); b.FS.Stat(vendor).Exists() {
		b.FS.Read(path.Join(vendor, "modules.txt"), moduleFileReason)
		b.vendors = append(b.vendors, vendor)
	}
	b.requires = append(b.requires, m.requires)
	return m, nil
}

// locate returns every local folder that may provide an import. Flags such as
// -mod decide between vendor and a replacement, so both are taken.
func (b *build) locate(importPath string) ([]string, error) {
	var dirs []string
	var owner string
	for _, m := range b.modules {
		if rest, ok := tree.Rel(m.path, importPath); ok && m.path != "" {
			owner = max(owner, m.path)
			dirs = append(dirs, path.Join(m.dir, rest))
		}
	}
	first, _, _ := strings.Cut(importPath, "/")
	if owner == "" && !strings.Contains(first, ".") && len(b.vendors) == 0 {
		return nil, nil // The standard library.
	}
	for _, vendor := range b.vendors {
		dirs = append(dirs, path.Join(vendor, importPath))
	}
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return !b.isPackage(dir) })
	switch {
	case len(dirs) > 0:
	case first == "." || first == "..":
		return nil, stage.Blindf("the import %q is relative", importPath)
	case owner != "" && !b.requiredBelow(owner, importPath):
		return nil, stage.Blindf("the package %s is not in the stage, so something generates it", importPath)
	case strings.Contains(first, "."):
		b.downloads = true
	}
	return dirs, nil
}

// requiredBelow reports whether a downloaded module, nested in owner, provides the import.
func (b *build) requiredBelow(owner, importPath string) bool {
	return slices.ContainsFunc(slices.Concat(b.requires...), func(required string) bool {
		_, provides := tree.Rel(required, importPath)
		return provides && len(required) > len(owner)
	})
}

// hasNestedModule reports whether a required module lies under another's path, and so may import its internal packages.
func (b *build) hasNestedModule(owner string) bool {
	return slices.ContainsFunc(slices.Concat(b.requires...), func(required string) bool { return strings.HasPrefix(required, owner+"/") })
}
