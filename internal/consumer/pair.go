package consumer

import (
	"cmp"
	"slices"
	"strings"
)

// pair finds the tag and the digest that other keys hold for a name.
func (r *reference) pair() {
	g, k := r.group, r.name.key
	// A name under "tag", as a build has it, would be found as its own tag.
	if k.text == "" || k.holdsVersion() {
		return
	}
	tag, digest := r.versionIn(g, k.stem)
	if tag == nil && digest == nil && k.stem != "" && k.holdsImage() && g.find("", imageRole, repositoryRole) == nil {
		// proxyImage may go with a plain tag, but so may anything else.
		tag, digest = r.versionIn(g, "")
		if t, d := splitVersion(tag); !hasHad(r.component, parts{tag: t, digest: cmp.Or(digest, d)}.ref()) {
			tag, digest = nil, nil
		}
	}
	if tag == nil && digest == nil && k.holdsImage() && g.outer != nil && !g.outer.isRoot && g.key.role == imageRole {
		// The mapping "image" may leave its tag to the one around it.
		tag, digest = r.versionIn(g.outer, g.key.stem)
	}
	if tag == nil && digest == nil && g.kind == "OCIRepository" {
		tag, digest = r.versionIn(g.inner["ref"], "")
	}
	r.setVersion(tag, digest)
	r.noteSettings()
}

// variablesByStem returns the words that a plain text assigns to an image's name or tag.
func (f *finder) variablesByStem() map[string][]*word {
	variables := map[string][]*word{}
	for _, g := range f.groups {
		for _, w := range g.words {
			if w.value == nil && (w.key.holdsImage() || w.key.role == tagRole) {
				variables[w.key.stem] = append(variables[w.key.stem], w)
			}
		}
	}
	return variables
}

// pairAcrossBlocks gives a bare name in a plain text a tag on record from another paragraph,
// if no third variable has their stem. It reports whether it did.
func (f *finder) pairAcrossBlocks(r *reference, variables func() map[string][]*word) bool {
	if r.left != "" || r.name.value != nil || !r.name.key.holdsImage() {
		return false
	}
	both := variables()[r.name.key.stem]
	if len(both) != 2 {
		return false
	}
	for _, w := range both {
		if w.key.role == tagRole && w.in == r.name.in && f.isFree(w) && hasHadTag(r.component, w.text) {
			r.setVersion(w, nil)
			return true
		}
	}
	return false
}

// versionIn returns the words of a group that could be the reference's tag and digest.
func (r *reference) versionIn(g *group, stem string) (tag, digest *word) {
	tag = g.find(stem, tagRole, versionRole)
	if tag != nil && tag.key.role == versionRole && !r.takesAsTag(g, tag) {
		tag = nil
	}
	digest = g.find(stem, digestRole, shaRole)
	if digest != nil && digest.key.role == shaRole && !r.takesAsDigest(g, digest) {
		digest = nil
	}
	return tag, digest
}

// takesAsTag judges a "version" near the name. It may as well be a chart's, a package's or the file's own.
func (r *reference) takesAsTag(g *group, version *word) bool {
	tag, _, _ := strings.Cut(version.text, "@")
	k := version.key
	isLoose := k.stem == "" && !k.saysImage
	switch {
	case isLoose && (r.isInChartRegistry() || g.isAboutSource(k) || isFlag(k.text)):
		return false
	case hasHadTag(r.component, tag) || hexDigest.MatchString(version.text):
		return true
	}
	isBeside := g == r.group && (g.mapping != nil || !isLoose)
	return isBeside && r.name.key.holdsImage() && (tag == "" || looksLikeVersion(tag))
}

// takesAsDigest judges a "sha" or a "hash", which may be a commit's, a download's or a secret.
func (r *reference) takesAsDigest(g *group, sha *word) bool {
	isCharts := g.mapping != nil && !strings.EqualFold(sha.key.text, "hash")
	isSure := isCharts || sha.key.saysImage || strings.HasPrefix(sha.text, digestPrefix)
	return hexDigest.MatchString(sha.text) && isSure || hasHadDigest(r.component, parts{digest: sha}.ref().Digest)
}

// isInChartRegistry reports whether the name is written as Helm writes where its charts are.
func (r *reference) isInChartRegistry() bool {
	return r.name.key.role == repositoryRole && strings.HasSuffix(r.name.before(), "oci://")
}

// variantKeys are those by which charts add to a tag.
var variantKeys = []string{"variant", "flavor", "flavour", "suffix", "tagSuffix"}

// noteSettings looks at the keys by which a chart chooses another image than the digest's.
func (r *reference) noteSettings() {
	mapping := r.group.mapping
	hasVariant := slices.ContainsFunc(variantKeys, func(key string) bool { return mapping.Get(key).Text() != "" })
	switch {
	case hasVariant && r.Digest != "" && !hasHadDigest(r.component, r.Digest):
		r.left = "its digest is that of a variant, which is another image"
	case hasVariant && r.Digest == "":
		r.whyNoDigest = "a variant is added to its tag"
	case mapping.Get("useDigest").Text() == "false" && r.Tag != "" && !r.component.HasTag(r.Tag):
		// The tag decides what runs, so a right digest beside it must not pass.
		r.isTagStale = true
	}
}
