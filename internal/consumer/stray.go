package consumer

import (
	"path"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/matrix"
)

// tagOfHiddenName returns the tag of a reference whose last name has a variable in it, or "".
func tagOfHiddenName(text string) string {
	name, tag, _ := strings.Cut(path.Base(text), ":")
	if !strings.Contains(name, variableMark) {
		return ""
	}
	return tag
}

// findStrayTag reports a tag that a component has left behind, and that nothing ties to an image.
func (f *finder) findStrayTag(g *group, w *word) {
	if tag := tagOfHiddenName(w.text); tag != "" {
		if r := f.strayTag(g, w.part(len(w.text)-len(tag), len(w.text)), tag); r != nil {
			r.problem = "the component once had this tag, and a variable hides whose it is: " +
				"write the image's name out, or give a pattern"
			f.add(r)
		}
		return
	}
	start := 0
	for piece := range strings.SplitSeq(w.text, "/") {
		tag := w.part(start, start+len(piece))
		start += len(piece) + 1
		r := f.strayTag(g, tag, piece)
		if r == nil && isImageTag(g, w) {
			r = f.strayTag(g, tag, "v"+piece)
		}
		if r == nil {
			continue
		}
		mayBeTheTag := isImageTag(g, w) || isTagOfSomething(g, w) || f.lacksVersion[r.component.Name]
		if piece == w.text && mayBeTheTag && !g.isLabels() && !g.isAboutSource(w.key) {
			r.problem = "the component once had this tag, and nothing says which image it is of: " + namePlease
		} else {
			r.left = "the component once had this tag, and nothing ties it to an image"
		}
		f.add(r)
	}
}

// strayTag returns a reference for a word that stands for a tag which some component has left behind, or nil.
func (f *finder) strayTag(g *group, w *word, tag string) *reference {
	if !f.tags[tag] {
		return nil
	}
	at := slices.IndexFunc(f.components, func(c matrix.Component) bool { return isOldTag(c, tag) })
	if at < 0 {
		return nil
	}
	owner := f.components[at]
	if named, _ := f.componentNamed(g.subject(w)); isOldTag(named, tag) {
		owner = named
	}
	r := &reference{match: matchAnyway(owner, ""), form: nameless, group: g, isGuess: true}
	r.tag = w
	r.Tag = w.text
	return r
}

// isTagOfSomething is true for a tag in a mapping with no name, and for a plain TAG, which another file may use.
func isTagOfSomething(g *group, w *word) bool {
	isVariable := w.key.stem == "" && w.key.text == strings.ToUpper(w.key.text)
	return w.key.role == tagRole && (g.mapping != nil || isVariable) && g.find(w.key.stem, nameRole) == nil
}
