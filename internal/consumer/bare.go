package consumer

import (
	"fmt"
	"slices"
	"strings"
)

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
	return g.isAboutSource(r.name.key) || isBuilt || isSelector || g.kind == "ImageRepository" || r.isInChartRegistry()
}

// inherit takes the tag of a key further out. Images that the file does not name may go by it too.
func (r *reference) inherit(shared *word) {
	tag, digest := splitVersion(shared)
	ref := parts{tag: tag, digest: digest}.ref()
	r.Tag = ref.Tag
	r.Digest = ref.Digest
	r.problem = fmt.Sprintf("its tag is on line %d, where other images may share it: give it a tag of its own",
		shared.line())
}
