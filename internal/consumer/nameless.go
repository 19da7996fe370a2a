package consumer

import (
	"path"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/matrix"
)

// findNameless finds the tags and digests of a group that no name has claimed.
func (f *finder) findNameless(g *group) {
	// A digest tells whose image it is, and so whose the tag beside it is.
	for _, w := range g.words {
		if f.isFree(w) {
			f.findDigests(g, w)
		}
	}
	for _, w := range g.words {
		if f.isFree(w) && !f.holdsUsed(w) {
			f.findTag(g, w)
		}
	}
}

func (f *finder) isFree(w *word) bool {
	return w.text != "" && !f.used[w.place()] && f.foreign[w.place()] == nil
}

// holdsUsed reports whether a reference starts within a word.
func (f *finder) holdsUsed(w *word) bool {
	return slices.ContainsFunc(w.spans, func(s span) bool { return f.used[place{w.in, s.start}] })
}

func (f *finder) findDigests(g *group, w *word) {
	for _, at := range hexDigest.FindAllStringIndex(w.text, -1) {
		r := &reference{form: nameless, group: g}
		r.digest = w.part(at[0], at[1])
		r.Digest = r.ref().Digest
		owner := slices.IndexFunc(f.components, func(c matrix.Component) bool { return hasHadDigest(c, r.Digest) })
		if owner < 0 || f.used[r.digest.place()] {
			continue
		}
		r.match = matchAnyway(f.components[owner], "")
		before := w.text[:at[0]]
		switch {
		case before == "" && w.key.holdsDigest():
			r.setVersion(f.tagBeside(g, w, r.component), r.digest)
		case strings.HasSuffix(before, "@") && !strings.ContainsAny(before, "/:") && at[1] == len(w.text):
			r.setVersion(w, nil)
		}
		f.add(r)
	}
}

// tagBeside returns the tag that goes with a component's digest, or nil.
func (f *finder) tagBeside(g *group, digest *word, c matrix.Component) *word {
	tag := g.find(digest.key.stem, tagRole, versionRole)
	if tag == nil || !f.isFree(tag) || tag.key.role == versionRole && !hasHadTag(c, tag.text) {
		return nil
	}
	return tag
}

func (f *finder) findTag(g *group, w *word) {
	r := &reference{form: nameless, group: g}
	digest := g.find(w.key.stem, digestRole)
	if !w.key.holdsVersion() || w.key.holdsDigest() || digest == nil || f.used[digest.place()] {
		digest = nil
	}
	r.setVersion(w, digest)
	if r.tag == nil {
		return
	}
	c, isNamed := f.componentNamed(f.subjectOf(g, w))
	whole := f.owners[w]
	switch {
	case whole != nil && whole.left != "":
		return
	case whole != nil && (hasHadTag(whole.component, r.Tag) || r.Tag == whole.Tag):
		r.match = matchAnyway(whole.component, "")
	case isNamed && hasHadTag(c, r.Tag):
		r.match = matchAnyway(c, "")
	case isNamed && isImageTag(g, w) && !w.inComment:
		r.match = matchAnyway(c, "")
		r.problem = "its key suggests this component, which never had that tag: " +
			"write the image's name beside it, or give a pattern"
		r.needsPattern = true
	default:
		f.findStrayTag(g, w)
		return
	}
	f.add(r)
}

// subjectOf returns the name or the key that says what a tag is of.
func (f *finder) subjectOf(g *group, w *word) string {
	if name := g.find(w.key.stem, imageRole, repositoryRole, nameRole); name.read() != "" && w.key.holdsVersion() {
		return name.text
	}
	if w.key.text == "" {
		return ""
	}
	return g.subject(w)
}

// componentNamed returns the one component that a key or a name without a registry speaks of.
func (f *finder) componentNamed(subject string) (named matrix.Component, found bool) {
	plain := func(name string) string { return strings.Join(keyWord.FindAllString(strings.ToLower(name), -1), "") }
	for _, c := range f.components {
		names := []string{plain(c.Name), plain(path.Base(c.Image)), parseKey(c.ConfigKey).subject}
		if subject == "" || !slices.Contains(names, plain(subject)) && !endsWithPath(c.Image, subject) {
			continue
		}
		if found {
			return matrix.Component{}, false
		}
		named, found = c, true
	}
	return named, found
}

// isImageTag reports whether a word's key says that it is an image's tag, and not a git tag or a chart's version.
func isImageTag(g *group, w *word) bool {
	if w.key.role != tagRole && w.key.role != versionRole {
		return false
	}
	return w.key.saysImage || g.key.saysImage && w.key.stem == ""
}

// findStrayTag reports a tag that a component has left behind, and that nothing ties to an image.
func (f *finder) findStrayTag(g *group, w *word) {
	start := 0
	for piece := range strings.SplitSeq(w.text, "/") {
		tag := w.part(start, start+len(piece))
		start += len(piece) + 1
		owner := slices.IndexFunc(f.components, func(c matrix.Component) bool {
			return !c.HasTag(piece) && hasHadTag(c, piece)
		})
		if owner < 0 {
			continue
		}
		r := &reference{match: matchAnyway(f.components[owner], ""), form: nameless, group: g, isGuess: true}
		r.tag = tag
		r.Tag = piece
		isTagOfSomething := w.key.role == tagRole && !slices.Contains([]string{"ref", "git"}, g.subject(w)) &&
			g.key.text != "ref" && g.find(w.key.stem, nameRole) == nil
		if piece == w.text && (isImageTag(g, w) || isTagOfSomething) {
			r.problem = "the component once had this tag, and nothing says which image it is of: " +
				"write the image's name beside it, or give a pattern"
			r.needsPattern = true
		} else {
			r.left = "the component once had this tag, and nothing ties it to an image"
		}
		f.add(r)
	}
}
