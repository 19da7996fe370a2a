package consumer

import (
	"regexp"
	"slices"
	"strings"
)

// maxContext is how far the text around a word is looked at.
const maxContext = 400

var (
	// searches matches what precedes the text that sed, grep or a comparison looks for.
	searches = regexp.MustCompile(
		`\bsed\b.*[\s"';]s(?:\|[^|]*|#[^#]*|,[^,]*|@[^@]*|![^!]*)$|\bgrep(?: +-\w+)* +["']?$|[=!]= *["']$`)
	startsStage = regexp.MustCompile(`(?i)^\x{FEFF}?FROM\s+(?:--\S+\s+)*$`)

	// isPattern and isSuffixed match what follows a reference. isPattern also matches what follows a bare name.
	isPattern  = regexp.MustCompile(`^(?:[.:]*[*?]|\.?\[|:[~^]|:[<>]=?v?\d)`)
	isSuffixed = regexp.MustCompile(`^["']-\w`)
	isExtended = regexp.MustCompile(`^[{+]`)
	// getsTag matches what follows a name whose tag some code puts in.
	getsTag = regexp.MustCompile(`^["']?:["'%{$#\\]`)
	// noImageTag matches a range of versions, and the tags under which tools keep signatures and caches.
	noImageTag = regexp.MustCompile(`^v?[\d.]+\.[xX]$|^sha256-|cache`)
)

// buildKeys are those under which CI systems list what they push.
var buildKeys = []string{"tags", "cache-from", "cache-to", "cache_from", "cache_to", "image_templates", "output-image"}

const (
	targetNote = "it names what is built or pushed"
	searchNote = "it is what something else looks for"
)

// lineBefore returns a text's line up to an offset, with its continued lines joined.
func lineBefore(text string, at int) string {
	text = continuation.ReplaceAllString(text[max(0, at-maxContext):at], " ")
	return text[strings.LastIndexAny(text, "\r\n")+1:]
}

func textAfter(text string, at int) string { return text[at:min(len(text), at+maxContext)] }

func (w *word) before() string { return lineBefore(w.in.Original(), w.span().start) }
func (w *word) after() string  { return textAfter(w.in.Original(), w.span().end) }

// whyNotPulled returns why a whole reference, which stands in a command, does not name an image to run; or "".
func (r *reference) whyNotPulled(c command) string {
	before, after := r.name.before(), r.version.after()
	isEmphasis := strings.HasSuffix(before, "*") && strings.HasPrefix(after, "*")
	switch {
	case r.isTargetByKey(), c.isTarget():
		return targetNote
	case searches.MatchString(before), strings.HasPrefix(after, "="):
		return searchNote
	case isPattern.MatchString(after) && !isEmphasis, noImageTag.MatchString(r.Tag) && !hasHadTag(r.component, r.Tag):
		return "its tag is a pattern, a signature's or a cache's"
	case isSuffixed.MatchString(after):
		return variantNote
	}
	return ""
}

// isTargetByKey knows the CI systems' keys, a Compose service that is built, and a BuildConfig's output.
func (r *reference) isTargetByKey() bool {
	g, k := r.group, r.name.key
	if slices.Contains(buildKeys, k.text) || slices.Contains(buildKeys, g.key.text) {
		return true
	}
	if g.outer == nil {
		return false
	}
	isBuiltService := k.text == "image" && g.outer.key.text == "services" && g.mapping.Get("build") != nil
	return isBuiltService || g.outer.key.text == "output" && g.key.text == "to"
}

// oldTagOfCopy returns the earlier release's tag under which a command stores a copy of the reference, or "".
func (r *reference) oldTagOfCopy(c command) string {
	target := c.lastOperand()
	tag := target[strings.LastIndexByte(target, ':')+1:]
	if c.action() != copies || !isOldTag(r.component, tag) {
		return ""
	}
	return tag
}

// sourceKeys show that a mapping's version is that of a chart, a package or a git repository.
var sourceKeys = []string{"chart", "git", "ref", "branch", "revision", "repoURL"}

// isAboutSource reports whether one of a group's keys is about those. One that says more than "tag" speaks for itself.
func (g *group) isAboutSource(k key) bool {
	hasKey := func(key string) bool { return g.mapping.Get(key) != nil }
	isPlain := !k.saysImage && (k.stem == "" || k.role != tagRole)
	return isPlain && slices.ContainsFunc(sourceKeys, hasKey) || g.key.text == "ref" || g.key.text == "git"
}

// isLabels reports whether a group is labels, which a selector may match, and which then cannot be changed.
func (g *group) isLabels() bool {
	name := strings.ToLower(g.key.text)
	return strings.HasSuffix(name, "labels") || strings.HasSuffix(name, "selector")
}
