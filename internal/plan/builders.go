package plan

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	commentLine = regexp.MustCompile(`(?m)^\s*#.*$`)
	// runsBuild is stricter than the test for a changed workflow: a linter of Dockerfiles must not pass it.
	runsBuild = regexp.MustCompile(`(?i)build-push-action|bake-action|` +
		`\b(docker|podman|nerdctl)[ -](image )?(build|push)|` +
		`buildx|buildah|buildctl|kaniko|\bko (build|publish|resolve)|\bjib\b|goreleaser|` +
		`\bmake\b.*\b(docker|image|push)|\b(build|push|deploy)[-_](docker|image)|uses:\s*\S*\.github/workflows/`)
	pushesImage = regexp.MustCompile(`(?i)\bpush:[ \t]*["']?(true|\$\{\{)|--push\b|[\w}][ _-]push\b|login-action|` +
		`\b(docker|podman) login|kaniko|\bko (build|publish|resolve)|\bjib\b|goreleaser|uses:\s*\S*\.github/workflows/`)
)

// Builders returns the files of the workflows that a tag starts to build an image, given the text of each by path.
// Where several build, it keeps those that push, and of these, those that name the image.
func Builders(workflows map[string]string, tag, image string) []string {
	texts := map[string]string{}
	for name, text := range workflows {
		text = commentLine.ReplaceAllString(text, "")
		if StartsOnTag(text, tag) && runsBuild.MatchString(text) {
			// The action's own name says "push" whether it pushes or not.
			texts[path.Base(name)] = strings.ReplaceAll(text, "build-push-action", "")
		}
	}
	namesImage := regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(path.Base(image)) + `($|[^\w-])`)
	builders := slices.Sorted(maps.Keys(texts))
	for _, sign := range []*regexp.Regexp{pushesImage, namesImage} {
		lacksSign := func(name string) bool { return !sign.MatchString(texts[name]) }
		likelier := slices.DeleteFunc(slices.Clone(builders), lacksSign)
		if len(likelier) > 0 {
			builders = likelier
		}
	}
	return builders
}
