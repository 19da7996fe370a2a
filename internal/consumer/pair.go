package consumer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// pair finds the tag and the digest that other keys hold for a name.
func (r *reference) pair() {
	g, k := r.group, r.name.key
	if k.text == "" {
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
	case isLoose && (r.isInChartRegistry() || g.isAboutSource() || strings.HasPrefix(k.text, "-")):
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
		r.takesNoDigest = true
	case mapping.Get("useDigest").Text() == "false" && r.Tag != "" && !r.component.HasTag(r.Tag):
		// The tag decides what runs, so a right digest beside it must not pass.
		r.isTagStale = true
	}
}

// explainBare settles a name that has no tag or digest beside it. It returns false for one that is no mention.
func (f *finder) explainBare(r *reference) bool {
	g, k := r.group, r.name.key
	shared := g.findAround(tagRole)
	_, isNamedByKey := f.componentNamed(k.subject)
	switch {
	case r.left != "":
	case isPattern.MatchString(r.name.after()) || r.isNoImageToRun():
		r.left = "it stands for any version"
		r.isGuess = true
	case getsTag.MatchString(r.name.after()):
		r.problem = templateProblem
		r.needsPattern = true
	case r.isContainerImage() || startsStage.MatchString(r.name.before()):
		// It stands for "latest".
		r.form = inline
	case f.used[r.name.place()]:
		return false
	case !k.holdsImage() && !isValueKey(k.text) && !isNamedByKey:
		r.left = "it names no version"
		r.isGuess = true
		f.lacksVersion[r.component.Name] = f.lacksVersion[r.component.Name] || !r.name.inComment && g.left == ""
	case shared != nil && g.mapping != nil && hasHadTag(r.component, shared.text):
		r.inherit(shared)
		f.used[shared.place()] = true
	case k.role == repositoryRole && k.stem == "" && shared == nil && g.hasRoomForTag():
		// Helm's convention has a tag beside a repository, so one can be added.
	default:
		r.problem = "it has no tag or digest, and no key beside it holds one: write one, or give a pattern"
		r.needsPattern = true
	}
	return true
}

// hasRoomForTag reports whether a group is a mapping in which nothing else could be the tag.
func (g *group) hasRoomForTag() bool {
	isTaken := func(key string) bool { return g.mapping.Get(key) != nil }
	return g.mapping != nil && !slices.ContainsFunc([]string{"tag", "tags", "version"}, isTaken)
}

func (r *reference) isContainerImage() bool {
	g := r.group
	if !strings.EqualFold(r.name.key.text, "image") || g.mapping == nil || g.outer == nil || r.Name != r.name.text {
		return false
	}
	under := strings.ToLower(g.key.text + g.outer.key.text)
	isInList := g.key.text == "" && g.mapping.Get("name") != nil && g.kind != ""
	return isInList || strings.HasSuffix(under, "containers") || g.outer.key.text == "services" ||
		g.key.text == "container" && g.kind != ""
}

// isNoImageToRun knows the places where a name stands for all of an image's versions, or for its source.
func (r *reference) isNoImageToRun() bool {
	g := r.group
	isBuilt := g.key.text == "with" || g.outer != nil && g.outer.key.text == "artifacts"
	isSelector := strings.HasPrefix(r.name.after(), "=")
	return g.isAboutSource() || isBuilt || isSelector || g.kind == "ImageRepository" || r.isInChartRegistry()
}

// inherit takes the tag of a key further out. Images that the file does not name may go by it too.
func (r *reference) inherit(shared *word) {
	tag, digest := splitVersion(shared)
	ref := parts{tag: tag, digest: digest}.ref()
	r.Tag = ref.Tag
	r.Digest = ref.Digest
	r.problem = fmt.Sprintf("its tag is on line %d, where other images may share it: give it a tag of its own",
		shared.line())
	r.needsPattern = true
}
