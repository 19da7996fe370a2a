// Package scaffold drafts a configuration from what repositories hold.
//
// A build that a GitHub workflow pushes says the most: its Dockerfile, target and
// image. Without one, each Dockerfile is taken for a component. Nothing is run,
// so every image is a guess, and the draft says what each guess rests on.
package scaffold

import (
	"context"
	"path"
	"regexp"

	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// Placeholder starts an image of which nothing is known. Its host can never exist.
const Placeholder = "registry.example/"

// Component is one image that a repository seems to make.
type Component struct {
	Name  string       `json:"name"`
	Repo  string       `json:"repo"`
	Image string       `json:"image"`
	Build inputs.Build `json:"build"`
	// Include makes a Dockerfile's own folder count where the context is unknown,
	// so that a wrong guess misses no change.
	Include string `json:"include,omitempty"`
	// Basis says what the image and the build rest on.
	Basis string `json:"basis"`
	// From is the image that CI pushes for each commit, if it pushes none for a tag.
	From string `json:"from,omitempty"`
	// OnTag is set if a version tag starts the build.
	OnTag bool `json:"onTag"`
	// LeftOut is the repository's Dockerfiles that no component has.
	LeftOut []string `json:"leftOut,omitempty"`
}

// Survey returns the components of a repository's default branch: at least one. The configuration names it as repo.
func Survey(
	ctx context.Context, mirrors gitrepo.Mirrors, source gitrepo.Source, repo string,
) (components []Component, err error) {
	err = mirrors.With(ctx, source, func(r *gitrepo.Repo) error {
		head, err := r.Branch("")
		if err != nil {
			return err
		}
		var dockerfiles []string
		var builds []Component
		snapshot := tree.NewStore(r).Snapshot(head.Tree)
		for name, entry := range snapshot.Files("") {
			switch {
			case isWorkflow(name):
				content, err := snapshot.Read(name, entry)
				if err != nil {
					return err
				}
				builds = append(builds, workflowBuilds(name, content, source.Location)...)
			case isOwnDockerfile(name):
				dockerfiles = append(dockerfiles, name)
			}
		}
		components = choose(source.Location, dockerfiles, builds)
		return snapshot.Err()
	})
	for i := range components {
		components[i].Repo = repo
	}
	return components, err
}

func isWorkflow(name string) bool {
	extension := path.Ext(name)
	return path.Dir(name) == ".github/workflows" && (extension == ".yml" || extension == ".yaml")
}

var (
	dockerfileName = regexp.MustCompile(`^((Docker|Container)file([.-][\w.-]+)?|[\w.-]+\.[Dd]ockerfile)$`)
	// ignoredFolder holds other people's code or test data, or is hidden.
	ignoredFolder = regexp.MustCompile(`(^|/)(vendor|node_modules|third_party|testdata|\.[^/]+)/`)
)

func isOwnDockerfile(name string) bool {
	if path.Ext(name) == ".dockerignore" || ignoredFolder.MatchString(name) {
		return false
	}
	return dockerfileName.MatchString(path.Base(name))
}
