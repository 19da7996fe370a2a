package consumer

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// finder puts a file's words together into references.
type finder struct {
	*reader
	components []matrix.Component
	references []*reference
	// used are the words that a reference has, and foreign the tags and digests of other people's images.
	used    map[place]bool
	foreign map[place]*word
	// owners are the components of the tags and digests that stand beside a whole reference.
	owners map[*word]*reference
	// lacksVersion has the components that the file names somewhere without one.
	lacksVersion map[string]bool
	// subjects are, for each component, the stems of the keys that speak of it.
	subjects  [][]string
	variables func() variables
}

// find returns the references in a file, parsed or plain, which is the value of a key or, for "", stands alone.
func find(components []matrix.Component, in *yamledit.File, under string) *finder {
	f := &finder{
		reader:     newReader(components, len(in.Original())),
		components: components,
		used:       map[place]bool{},
		foreign:    map[place]*word{},
		owners:     map[*word]*reference{},

		lacksVersion: map[string]bool{},
		subjects:     subjectsOf(components),
		variables:    sync.OnceValue(func() variables { return findVariables(in.Original()) }),
	}
	f.read(in, &group{}, parseKey(under))
	// A word at an anchor means nothing by itself, so those with a name and a version go first.
	var bare []*reference
	for _, g := range f.groups {
		if f.findKustomized(g) || f.findControllerImage(g) {
			continue
		}
		for _, w := range g.words {
			if r := f.findNamed(g, w); r != nil && r.isUnversioned() {
				bare = append(bare, r)
			} else if r != nil {
				f.add(r)
			}
		}
		f.noteForeign(g)
	}
	for _, r := range bare {
		if f.explainBare(r) {
			f.add(r)
		}
	}
	f.followVariables()
	for _, g := range f.groups {
		f.findNameless(g)
	}
	return f
}

func (f *finder) add(r *reference) {
	for _, w := range append(r.words(), r.version, r.registry) {
		if w != nil {
			f.used[w.place()] = true
		}
	}
	r.left = cmp.Or(r.group.left, r.left)
	switch {
	case slices.ContainsFunc(r.words(), func(w *word) bool { return w.inComment }):
		r.left = "it is in a comment"
		r.isGuess = true
	case r.group.isUnexplained:
		r.problem = "it is in no YAML value, so it cannot be edited safely: write it as one"
	}
	f.references = append(f.references, r)
}

func (r *reference) isUnversioned() bool { return r.tag == nil && r.digest == nil && r.problem == "" }

// findNamed returns the reference whose name is in a word, or nil.
func (f *finder) findNamed(g *group, w *word) *reference {
	if w.key.holdsVersion() && !strings.Contains(w.text, "/") {
		return nil
	}
	hasDigest := hexDigest.MatchString(w.text) || g.find(w.key.stem, digestRole, shaRole, tagRole) != nil
	if !f.mayName(w.text) && !hasDigest {
		return nil
	}
	var namesake *reference
	for _, one := range readings(w) {
		r := &reference{Ref: one.ref(), parts: one.parts, version: one.version, group: g}
		f.identify(r)
		if one.version == nil {
			r.form = fields
			r.pair()
		}
		f.identifyByVersion(r)
		switch {
		case r.relation == unrelated:
			namesake = cmp.Or(namesake, f.asNamesake(r))
		case !r.isPlausible(one.rest):
		case one.version != nil && w.value.IsAlias():
			return nil // It is edited at its anchor.
		case one.version != nil:
			f.used[w.place()] = true
			f.completeInline(r, one.rest)
			return r
		default:
			f.noteCompanions(r)
			return r
		}
	}
	return namesake
}

// identify finds whose name a reference has, together with the parts of it that other keys hold.
func (f *finder) identify(r *reference) {
	if strings.HasPrefix(r.Name, "/") {
		// Some code puts a registry before it.
		r.Name = variableMark + r.Name
	}
	if !f.mayName(r.Name) {
		return
	}
	if imageref.HasHost(r.Name) || r.name.key.role == noRole {
		r.match = bestMatch(f.components, r.Name)
		return
	}
	g, k, name := r.group, r.name.key, r.Name
	paths := []string{name}
	for _, before := range []role{repositoryRole, namespaceRole} {
		if prefix := g.find(k.stem, before); prefix.read() != "" && k.role != before {
			paths = append(paths, prefix.text+"/"+paths[len(paths)-1])
		}
	}
	own := g.find(k.stem, registryRole)
	registries := []*word{own}
	if global := g.findGlobalRegistry(); global != nil && own.read() != "" {
		registries = []*word{global}
	} else if own.read() == "" {
		registries = []*word{g.findAround(registryRole), nil}
	}
	for _, registry := range registries {
		for i, candidate := range paths {
			with := registry
			if imageref.HasHost(candidate) {
				with = nil
			}
			full := imageref.JoinName(with.read(), candidate)
			if m := bestMatch(f.components, full); m.score > r.score {
				r.match, r.Name, r.registry = m, full, with
				r.isComposed = i > 0 || with != nil && with != own
			}
		}
	}
}

// identifyByVersion finds whose image an unknown name is, where its digest or its tag shows that.
func (f *finder) identifyByVersion(r *reference) {
	if r.relation != unrelated {
		return
	}
	_, afterVariable, hasVariable := strings.Cut(r.Name, variableMark+"/")
	for _, c := range f.components {
		isCopy := hasHadDigest(c, r.Digest) && (r.name.key.holdsImage() || strings.Contains(r.Name, "/"))
		mayBeOwn := hasVariable && endsWithPath(c.Image, afterVariable) && looksLikeVersion(r.Tag)
		if isCopy || mayBeOwn {
			if !hasHad(c, r.Ref) {
				r.problem = "a variable hides whether it is " + c.Image + ", which has had no such tag: write more of the name"
			}
			r.match = matchAnyway(c, r.Name)
			r.isComposed = true
			r.isGuess = true
			if r.relation == onDockerHub {
				// Its registry may be under another key, so only a look can tell.
				r.relation = likelyMirror
			}
			return
		}
	}
}

// asNamesake returns a reference that shares only its last name with a component, to be reported; or nil.
func (f *finder) asNamesake(r *reference) *reference {
	isImage := r.form == inline && (r.Digest != "" || looksLikeVersion(r.Tag)) || r.name.key.holdsImage()
	hasPath := strings.Contains(r.Name, "/")
	if !isImage || r.Tag+r.Digest == "" || r.form == fields && !hasPath {
		return nil
	}
	for _, c := range f.components {
		// One word and a colon may as well start a password, which must not be shown.
		if path.Base(c.Image) == path.Base(r.Name) && (hasPath || hasHadTag(c, r.Tag)) {
			r.component = c
			r.isGuess = true
			r.left = "it is not " + c.Image + "; if it stands for that, name it under mirrors or upstream"
			return r
		}
	}
	return nil
}

// isPlausible rules out what only looks like a reference: a host and its port, a mounted folder, an object's name.
func (r *reference) isPlausible(rest string) bool {
	k := r.name.key
	switch {
	case k.holdsImage() && r.name.value != nil && rest == "":
		return true
	case r.form == fields && r.isUnversioned():
		isComposed := r.Name != r.name.text
		return k.holdsImage() || strings.Contains(r.Name, "/") && !isComposed && r.score == exactScore
	case r.form == fields:
		return k.role != nameRole || r.group.find(k.stem, imageRole) == nil
	}
	isSure := r.score == exactScore && strings.Contains(r.Name, "/") || r.relation == likelyMirror || k.holdsImage()
	return isSure || r.Digest != "" || hasHadTag(r.component, r.Tag) || looksLikeVersion(r.Tag)
}

func (f *finder) completeInline(r *reference, rest string) {
	r.left = r.whyNotPulled()
	r.takesNoDigest = r.name.key.text != "" && f.variables().isSuffixed[r.name.key.text]
	switch {
	case r.left != "":
	case rest != "" || isExtended.MatchString(r.version.after()):
		r.problem = "it cannot be read as a reference, as more follows it: put a space or a quote between"
	case !r.version.isLiteral():
		// In name:${TAG:-v1}, the default is a value of its own.
		r.form = fields
		r.version = cmp.Or(r.tag, r.digest)
		if r.tag != nil && r.digest != nil {
			if both := r.tag.withDigest(r.digest); both.isLiteral() {
				r.version = both
			}
		}
	}
	f.noteCompanions(r)
}

// noteCompanions finds the other tags and digests under the stem of a reference's name.
func (f *finder) noteCompanions(r *reference) {
	if k := r.name.key; k.holdsImage() || k.role == noRole && k.stem != "" {
		for _, w := range r.group.byStem[k.stem] {
			if w.key.holdsVersion() && !r.isUnversioned() {
				f.owners[w] = r
			}
		}
	}
}

// noteForeign finds the tags and digests that belong to images which are no component's.
func (f *finder) noteForeign(g *group) {
	for _, w := range g.words {
		if !w.key.holdsVersion() {
			continue
		}
		name := g.find(w.key.stem, imageRole, repositoryRole)
		if name.read() == "" || strings.Contains(name.text, variableMark) && !strings.Contains(name.text, "/") {
			continue
		}
		_, isNamed := f.componentNamed(name.text)
		if !isNamed && f.owners[w] == nil && !f.isPaired(g, w) {
			f.foreign[w.place()] = w
		}
	}
}

// isPaired reports whether a reference of a group has a word as its tag or its digest.
func (f *finder) isPaired(g *group, w *word) bool {
	for _, r := range slices.Backward(f.references) {
		if r.group != g {
			break
		}
		if r.relation != unrelated && (r.version == w || r.digest == w) {
			return true
		}
	}
	return false
}
