package inputs

import (
	"errors"
	"fmt"
	"maps"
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
		".github/workflows/*.{yml,yaml}", ".github/actions/**/action.{yml,yaml}",
		".gitlab-ci.yml", ".gitlab/**/*.{yml,yaml}", ".circleci/config.yml", ".tekton/*.{yml,yaml}", ".travis.yml",
		"Jenkinsfile", "cloudbuild.{yml,yaml}", "azure-pipelines.yml", "docker-bake.*", ".goreleaser.{yml,yaml}",
	}
	buildsImage = regexp.MustCompile(`(?im)build-push-action|bake-action|` +
		`\b(docker|podman|nerdctl)[ -](image )?build|buildx|buildah|buildctl|kaniko|\bko (build|publish|resolve)|` +
		`\bjib\b|goreleaser|dockerfile|\bmake\b.*\b(docker|image|push)|\b(build|push|deploy)[-_](docker|image)|` +
		`^\s*platforms\s*[:=]`)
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
		changed, err := c.imageWorkflowChanged(change, to.Build)
		if err != nil {
			return Verdict{}, err
		}
		if changed {
			const format = "%s builds the image and has changed. It may have gained a platform or a compiler."
			c.verdict.Notify(Notice{
				Code:                 WorkflowChanged,
				Message:              fmt.Sprintf(format, change.Path),
				Path:                 change.Path,
				NeedsAcknowledgement: c.verdict.Outcome == Unchanged,
			})
		}
	}
	return c.verdict, nil
}

// imageWorkflowChanged reports whether a CI file builds the image and differs in more than comments. If the clone
// lacks the file's content, it is assumed to have changed.
func (c *comparison) imageWorkflowChanged(change tree.Change, build Build) (bool, error) {
	before, after, err := c.contents(change)
	if errors.Is(err, tree.ErrMissing) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	before = commentLine.ReplaceAllString(before, "")
	after = commentLine.ReplaceAllString(after, "")
	if before == after {
		return false, nil
	}
	return builds(before, build) || builds(after, build), nil
}

// builds reports whether a CI file may build this image and not only others.
func builds(workflow string, build Build) bool {
	if !buildsImage.MatchString(workflow) {
		return false
	}
	own := path.Base(build.Dockerfile)
	named := namedDockerfile.FindAllString(workflow, -1)
	if own == "Dockerfile" || len(named) == 0 {
		return true // A build of the default Dockerfile need not name it.
	}
	return slices.ContainsFunc(named, func(name string) bool {
		// A name such as "${{ matrix.name }}.Dockerfile" is matched from its dot.
		hasVariable := strings.ContainsAny(name, "${}") || strings.HasPrefix(name, ".")
		return name == own || hasVariable
	})
}

// BuildsOnlyOthers reports whether a CI file builds images, but not from a build's Dockerfile.
func BuildsOnlyOthers(workflow string, build Build) bool {
	return buildsImage.MatchString(workflow) && !builds(workflow, build)
}

// AllWorkflows returns, by path, the text of each GitHub workflow.
func (j *Judge) AllWorkflows(side Side) (map[string]string, error) {
	snapshot := j.store.Snapshot(side.Tree)
	all := map[string]string{}
	for name, entry := range snapshot.Files(".github/workflows") {
		content, err := snapshot.Read(name, entry)
		if err != nil && !errors.Is(err, tree.ErrMissing) {
			return nil, err
		}
		all[name] = string(content)
	}
	return all, snapshot.Err()
}

// Workflows returns, by path, the text of each GitHub workflow that builds the image or calls one that does.
func (j *Judge) Workflows(side Side) (map[string]string, error) {
	all, err := j.AllWorkflows(side)
	workflows := maps.Clone(all)
	maps.DeleteFunc(workflows, func(_, text string) bool { return !builds(text, side.Build) })
	for _, called := range slices.Collect(maps.Keys(workflows)) {
		for name, text := range all {
			if strings.Contains(text, "./"+called) {
				workflows[name] = text
			}
		}
	}
	return workflows, err
}
