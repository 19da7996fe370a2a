package consumer

import (
	"path"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
)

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
	isImage := looksLikeVersion(r.Tag) || r.Tag+r.Digest == "" && r.name.key.role == imageRole
	for _, c := range f.components {
		isCopy := hasHadDigest(c, r.Digest) && (r.name.key.holdsImage() || strings.Contains(r.Name, "/"))
		mayBeOwn := hasVariable && endsWithPath(c.Image, afterVariable) && isImage
		if isCopy || mayBeOwn {
			r.isNameHidden = !isCopy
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
