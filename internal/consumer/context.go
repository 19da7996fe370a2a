package consumer

import (
	"regexp"
	"slices"
	"strings"
)

// maxContext is how far the text around a word is looked at.
const maxContext = 400

var (
	continuation = regexp.MustCompile(`\\\r?\n`)
	// builds matches the commands in which a reference names what is made, and not what is pulled.
	builds = regexp.MustCompile(
		`(?:\b(?:build|bud)\b[^&;|]*\s(?:-t|--tag)[ =]|--destination[ =]|\spush\s+|` +
			`(?:\stag|\b(?:skopeo|crane)\s+(?:copy|cp)(?:\s+-\S+)*)\s+[^\s-]\S*\s+)["']?(?:docker://)?$`)
	searches    = regexp.MustCompile(`\bsed\b.*\bs[|#,@!]$|\bgrep(?: +-\w+)* +["']?$`)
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
var buildKeys = []string{"tags", "cache-from", "cache-to", "image_templates"}

// before returns a word's command up to the word, with its continued lines joined.
func (w *word) before() string {
	start := w.span().start
	text := continuation.ReplaceAllString(w.in.Original()[max(0, start-maxContext):start], " ")
	return text[strings.LastIndexAny(text, "\r\n")+1:]
}

// after returns the text that follows a word.
func (w *word) after() string {
	text := w.in.Original()[w.span().end:]
	return text[:min(len(text), maxContext)]
}

// whyNotPulled returns why a whole reference does not name an image to run, or "".
func (r *reference) whyNotPulled() string {
	g, before, after := r.group, r.name.before(), r.version.after()
	isBuilt := slices.Contains(buildKeys, r.name.key.text) || slices.Contains(buildKeys, g.key.text) ||
		r.name.key.text == "image" && g.mapping.Get("build") != nil
	switch {
	case isBuilt, builds.MatchString(before):
		return "it names what is built or pushed"
	case searches.MatchString(before), strings.HasPrefix(after, "="):
		return "it is what something else looks for"
	case isPattern.MatchString(after), noImageTag.MatchString(r.Tag) && !hasHadTag(r.component, r.Tag):
		return "its tag is a pattern, a signature's or a cache's"
	case isSuffixed.MatchString(after):
		return variantNote
	}
	return ""
}

// sourceKeys show that a mapping's version is that of a chart, a package or a git repository.
var sourceKeys = []string{"chart", "git", "ref", "branch", "revision", "repoURL"}

func (g *group) isAboutSource() bool {
	hasKey := func(key string) bool { return g.mapping.Get(key) != nil }
	return slices.ContainsFunc(sourceKeys, hasKey) || g.key.text == "ref" || g.key.text == "git"
}

// isLabels reports whether a group is labels, which a selector may match, and which then cannot be changed.
func (g *group) isLabels() bool {
	name := strings.ToLower(g.key.text)
	return strings.HasSuffix(name, "labels") || strings.HasSuffix(name, "selector")
}
