package golang

import (
	"path"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// embed claims what one //go:embed pattern in the file "by" matches.
func (b *build) embed(dir, pattern, by string) error {
	pattern, withHidden := strings.CutPrefix(pattern, "all:")
	keep := func(rel string) bool {
		return withHidden || !slices.ContainsFunc(strings.Split(rel, "/"), isHidden)
	}
	found := false
	for _, match := range b.FS.Glob(path.Join(dir, pattern)) {
		b.FS.ReadTree(match.Path, "embedded by "+by, keep)
		if !found {
			found = b.hasContent(match)
		}
	}
	if found {
		return nil
	}
	// An earlier step or stage may have supplied it, and what that read is claimed already.
	first, _, _ := strings.Cut(pattern, "/")
	for _, written := range b.FS.Written() {
		if strings.HasPrefix(written, path.Join(dir, first)) {
			return nil
		}
	}
	return stage.Unsupportedf("%s embeds %s, which is not in the repository, so something generates it", by, pattern)
}

// hasContent reports whether a file or folder is more than a placeholder.
func (b *build) hasContent(file stage.File) bool {
	isContent := func(f stage.File) bool { return !stage.IsPlaceholder(f.Name) }
	if file.Mode != tree.Dir && isContent(file) {
		return true
	}
	return slices.ContainsFunc(b.FS.List(file.Path), isContent)
}
