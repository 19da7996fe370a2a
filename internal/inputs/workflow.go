package inputs

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/tree"
)

// WorkflowChanged is the code of the notice that a CI file which builds the image differs.
const WorkflowChanged = "workflow-changed"

var (
	workflowFiles = []string{
		".github/workflows/*.{yml,yaml}", ".github/actions/**/action.{yml,yaml}", ".gitlab-ci.yml", ".gitlab/**/*.{yml,yaml}", ".circleci/config.yml",
		".tekton/*.{yml,yaml}", ".travis.yml", "Jenkinsfile", "cloudbuild.{yml,yaml}", "azure-pipelines.yml", "docker-bake.*", ".goreleaser.{yml,yaml}",
	}
	buildsImage = regexp.MustCompile(`(?im)build-push-action|bake-action|\b(docker|podman|nerdctl)[ -](image )?build|buildx|buildah|buildctl|kaniko|\bko (build|publish|resolve)|` +
		`\bjib\b|goreleaser|dockerfile|\bmake\b.*\b(docker|image|push)|\b(build|push|deploy)[-_](docker|image)|^\s*platforms\s*[:=]`)
	namedDockerfile = regexp.MustCompile(`[\w.${}-]*Dockerfile[\w.${}-]*`)
	commentLine     = regexp.MustCompile(`(?m)^[ \t]*(#.*)?\r?\n`)
)

// Review is Compare, with a notice for each changed CI file that builds the
// image: such a file can add a platform or a compiler without touching an input.
func (j *Judge) Review(from, to Side) (Verdict, error) {
	c, err := j.compare(from, to)
	if err != nil {
		return Verdict{}, err
	}
	for _, change := range c.changes {
		if matchingGlob(workflowFiles, change.Path) == "" || matchingGlob(j.rules.Exclude, change.Path) != "" {
			continue
		}
		before, after, err := c.contents(change)
		if err != nil && !errors.Is(err, tree.ErrMissing) {
			return Verdict{}, err
		}
		before, after = commentLine.ReplaceAllString(before, ""), commentLine.ReplaceAllString(after, "")
		if err != nil || before != after && (builds(before, to.Build) || builds(after, to.Build)) {
			c.verdict.Notify(Notice{
				Code:                 WorkflowChanged,
				Message:              fmt.Sprintf("%s builds the image and has changed. It may have gained a platform or a compiler.", change.Path),
				Path:                 change.Path,
				NeedsAcknowledgement: c.verdict.Outcome == Unchanged,
			})
		}
	}
	return c.verdict, nil
}

// builds reports whether a CI file may build this image and not only others.
func builds(workflow string, build Build) bool {
	own, named := path.Base(build.Dockerfile), namedDockerfile.FindAllString(workflow, -1)
	return buildsImage.MatchString(workflow) && (own == "Dockerfile" || len(named) == 0 ||
		slices.ContainsFunc(named, func(name string) bool {
			return name == own || strings.ContainsAny(name, "${}") || strings.HasPrefix(name, ".")
		}))
}

// Workflows returns the text of each GitHub workflow at a commit that builds the image, by path.
func (j *Judge) Workflows(side Side) (map[string]string, error) {
	snapshot := j.store.Snapshot(side.Tree)
	workflows := map[string]string{}
	for name, entry := range snapshot.Files(".github/workflows") {
		content, err := snapshot.Read(name, entry)
		if err != nil && !errors.Is(err, tree.ErrMissing) {
			return nil, err
		}
		if builds(string(content), side.Build) {
			workflows[name] = string(content)
		}
	}
	return workflows, snapshot.Err()
}
