package consumer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// pair finds the tag and the digest that other keys hold for a name.
func (r *reference) pair() {
	g, k := r.group, r.name.key
	if k.text == "" {
		return
	}
	stem := k.stem
	tag, digest := r.versionIn(g, stem)
	if tag == nil && digest == nil && stem != "" && k.holdsImage() && g.find("", imageRole, repositoryRole) == nil {
		// proxyImage may go with a plain tag.
		stem = ""
		tag, digest = r.versionIn(g, stem)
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
	if tag != nil && tag.key.role == versionRole && !r.takesAsTag(tag.text) {
		tag = nil
	}
	digest = g.find(stem, digestRole, shaRole)
	if digest != nil && digest.key.role == shaRole && !hexDigest.MatchString(digest.text) {
		// It is empty, or a commit's.
		digest = nil
	}
	return tag, digest
}

// takesAsTag judges a "version" beside the name. Beside a mere "name", it is more often a chart's or a package's.
func (r *reference) takesAsTag(text string) bool {
	tag, _, _ := strings.Cut(text, "@")
	if hasHadTag(r.component, tag) || hexDigest.MatchString(text) {
		return true
	}
	return r.name.key.holdsImage() && (text == "" || looksLikeVersion(tag))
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

var startsBuild = regexp.MustCompile(`(?i)^\x{FEFF}?FROM\s+(?:--\S+\s+)*$`)

// explainBare settles a name that has no tag or digest beside it. It returns false for one that is no mention.
func (f *finder) explainBare(r *reference) bool {
	g, k := r.group, r.name.key
	shared := g.findAround(tagRole)
	switch {
	case r.left != "":
	case r.isContainerImage() || startsBuild.MatchString(r.name.before):
		// It stands for "latest".
		r.form = inline
	case f.used[r.name.place()]:
		return false
	case !k.holdsImage() || r.isNoImageToRun():
		r.left = "it names no version"
		r.isGuess = true
	case shared != nil:
		r.inherit(shared)
		f.used[shared.place()] = true
	case k.role == repositoryRole && k.stem == "" && g.mapping != nil && g.mapping.Get("tag") == nil:
		// Helm's convention has a tag beside a repository, so one can be added.
	default:
		r.problem = "it has no tag or digest, and no key beside it holds one: write one, or give a pattern"
		r.needsPattern = true
	}
	return true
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
	isSource := slices.ContainsFunc([]string{"ref", "branch", "revision"}, func(key string) bool {
		return g.mapping.Get(key) != nil
	})
	isBuilt := g.key.text == "with" || g.outer != nil && g.outer.key.text == "artifacts"
	return isSource || isBuilt || g.kind == "ImageRepository" || r.name.key.role == repositoryRole && r.name.value == nil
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
