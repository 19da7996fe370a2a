package plan

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// WorkflowFiles has the text of a commit's GitHub workflows, by the name of each file.
type WorkflowFiles map[string]string

var (
	commentLine = regexp.MustCompile(`(?m)^\s*#.*$`)
	localCall   = regexp.MustCompile(`uses:\s*["']?[.$]/\.github/workflows/([\w.-]+)`)

	// pushesImage matches what pushes an image by itself. A login or a build does not.
	pushesImage = regexp.MustCompile(`(?im)\bpush["']?[:=][ \t]*["']?(true|\$\{\{)|--push(\s|["']|$)|type=registry\b|` +
		`\b(docker|podman|nerdctl|buildah|crane)[ -](image |manifest |compose )?push\b|\bpush-to-registry\b|` +
		`\bimagetools create\b|\b(skopeo|crane) (copy|cp)\b|\bko (build|publish|resolve)\b|kaniko|\bjib(:build)?(\s|$)`)
	// pushesNothing matches what would pass for a push: a cache, a dry run, and an action that says "push" either way.
	pushesNothing = regexp.MustCompile(`(?im)cache-(from|to)[:= ]\s*\|?\s*\S+|^.*--(no-push|push=false).*$|` +
		`build-push-action|\bgoreleaser (check|build)\b|^.*--snapshot.*$`)
	pushesOnCondition = regexp.MustCompile(`\bpush:[ \t]*["']?\$\{\{`)
	pushesOnRequest   = regexp.MustCompile(`\bpush:[ \t]*["']?\$\{\{\s*inputs\.`)
	declinesPush      = regexp.MustCompile(`\bpush:[ \t]*["']?false`)

	// handsOver matches a step whose work is not in the file: a script, a make target, a shared workflow or action.
	handsOver = regexp.MustCompile(`(?i)[\w./-]+\.(sh|py)\b|\b(make|task|just|mage)( +[\w.=/-]+)+|goreleaser|` +
		`[\w.-]+/[\w.-]+/\.github/workflows/[\w.-]+|\./\.github/actions/[\w./-]+`)
	soundsLikePush = regexp.MustCompile(`(?i)release|publish|push|deploy|\.github/.*(docker|image|container)`)
	soundsLikeElse = regexp.MustCompile(`(?i)lint|\btest|check|scan|verify|notes|changelog|drafter|docs|chart|helm`)

	ownRepository = regexp.MustCompile(`(?i)github[._](event\.)?repository\b`)
	hiddenName    = regexp.MustCompile(`(?i)\bvars\.|\bsecrets\.\w*(image|repo)`)
)

// Builders guesses which of the workflows that a tag starts push an image. A missed one could let a failed build
// pass, so one that may push is left out only if another is plainly for this image.
func (w WorkflowFiles) Builders(tag, image string) []string {
	// The owner may be a variable.
	owner := `(` + regexp.QuoteMeta(path.Base(path.Dir(image))) + `|\}|\$\w+)`
	namesImage := regexp.MustCompile(owner + `/` + regexp.QuoteMeta(path.Base(image)) + `($|[^\w./-])`)
	var likely, doubtful []string
	var isSettled bool
	for _, name := range w.startedBy(tag) {
		text := w.stepsOf(name)
		pushes := pushesImage.MatchString(text)
		switch {
		case pushes && namesImage.MatchString(text):
			likely = append(likely, name)
			// A condition may keep it from pushing for a tag.
			isSettled = isSettled || !pushesOnCondition.MatchString(text)
		case pushes && (ownRepository.MatchString(text) || hiddenName.MatchString(text)):
			likely = append(likely, name)
		case pushes || mayPush(text):
			doubtful = append(doubtful, name)
		}
	}
	if isSettled {
		return likely
	}
	return slices.Sorted(slices.Values(slices.Concat(likely, doubtful)))
}

// mayPush reports whether a workflow hands over to something that is likely to push.
func mayPush(text string) bool {
	names := strings.Fields(strings.Join(handsOver.FindAllString(text, -1), " "))
	return slices.ContainsFunc(names, func(name string) bool {
		return soundsLikePush.MatchString(name) && !soundsLikeElse.MatchString(name)
	})
}

// Running returns the workflows whose runs at a tag hold a file's jobs. A reusable one has only its callers' runs.
func (w WorkflowFiles) Running(tag, file string) []string {
	return slices.DeleteFunc(w.startedBy(tag), func(name string) bool { return !slices.Contains(w.calledBy(name), file) })
}

func (w WorkflowFiles) startedBy(tag string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w)), func(name string) bool { return !StartsOnTag(w[name], tag) })
}

// calledBy returns a workflow, and then all those in its repository that it leads to.
func (w WorkflowFiles) calledBy(name string) []string {
	names := []string{name}
	for i := 0; i < len(names); i++ {
		for _, call := range localCall.FindAllStringSubmatch(commentLine.ReplaceAllString(w[names[i]], ""), -1) {
			if !slices.Contains(names, call[1]) {
				names = append(names, call[1])
			}
		}
	}
	return names
}

// stepsOf returns the text of all that a workflow runs, without what only looks like a push.
func (w WorkflowFiles) stepsOf(name string) string {
	var all strings.Builder
	for _, called := range w.calledBy(name) {
		all.WriteString(w[called] + "\n")
	}
	text := commentLine.ReplaceAllString(all.String(), "")
	if declinesPush.MatchString(w[name]) {
		text = pushesOnRequest.ReplaceAllString(text, "")
	}
	return pushesNothing.ReplaceAllString(text, "")
}
