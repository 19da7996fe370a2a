package dockerfile

import (
	"path"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/tree"
)

// docs/verdicts.md gives these lists to users.
var (
	// topHousekeeping is matched at the top of the repository and of the context.
	topHousekeeping = strings.Fields(`
		.github .gitlab .circleci .buildkite .tekton .gitlab-ci.yml .travis.yml azure-pipelines.yml Jenkinsfile
		.devcontainer .idea .vscode .editorconfig .golangci.* .pre-commit-config.yaml .markdownlint* .yamllint*
		.hadolint.* .prettierrc* .prettierignore .flake8 .pylintrc CODE_OF_CONDUCT* CODE-OF-CONDUCT*
		code-of-conduct* code_of_conduct*`)
	ownerFiles = []string{"OWNERS", "OWNERS_ALIASES", "CODEOWNERS"}

	dependencyFiles = strings.Fields(`
		go.mod go.sum go.work go.work.sum pom.xml *.gradle *.gradle.kts gradle.lockfile package.json
		package-lock.json yarn.lock pnpm-lock.yaml requirements*.txt pyproject.toml poetry.lock uv.lock Pipfile
		Pipfile.lock Cargo.toml Cargo.lock Gemfile Gemfile.lock composer.json composer.lock`)
	dockerfiles = strings.Fields(`
		Dockerfile Dockerfile.* Dockerfile-* *.Dockerfile *.dockerfile Containerfile Containerfile.*`)
)

// housekeeping returns the listed file or folder that a path falls under, or "".
func housekeeping(context, source string) string {
	if slices.Contains(ownerFiles, path.Base(source)) {
		return source
	}
	for _, top := range []string{"", context} {
		rel, inside := tree.Rel(top, source)
		first, _, _ := strings.Cut(rel, "/")
		if inside && matchesAny(topHousekeeping, first) {
			return tree.Join(top, first)
		}
	}
	return ""
}

func isDependencyFile(source string) bool { return matchesAny(dependencyFiles, path.Base(source)) }
func isDockerfile(source string) bool     { return matchesAny(dockerfiles, path.Base(source)) }

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}
