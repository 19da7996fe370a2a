// Package scaffold drafts a configuration from what repositories hold.
//
// A build that a GitHub workflow pushes says the most: its Dockerfile, target and
// image. Without one, each Dockerfile is taken for a component. Nothing is run,
// so every image is a guess, and the draft says what each guess rests on.
package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/repourl"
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
	// Include makes a Dockerfile's own folder count where the context is unknown, so that a wrong guess misses no change.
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

var (
	dockerfileName = regexp.MustCompile(`^((Docker|Container)file([.-][\w.-]+)?|[\w.-]+\.[Dd]ockerfile)$`)
	foreignFolder  = regexp.MustCompile(`(^|/)(vendor|node_modules|third_party|testdata|\.[^/]+)/`)
	globSign       = regexp.MustCompile(`[][{}*?!\\]`)
	forDevelopers  = regexp.MustCompile(`(?i)(^|[/._-])(dev|devel|develop|developer|tests?|e2e|examples?|samples?|docs?|hack)([/._-]|$)`)
)

// Survey returns the components of a repository's default branch: at least one. The configuration names it as repo.
func Survey(ctx context.Context, mirrors gitrepo.Mirrors, source gitrepo.Source, repo string) (components []Component, err error) {
	err = mirrors.With(ctx, source, func(r *gitrepo.Repo) error {
		head, err := r.Branch("")
		if err != nil {
			return err
		}
		var dockerfiles []string
		var builds []Component
		snapshot := tree.NewStore(r).Snapshot(head.Tree)
		for name, entry := range snapshot.Files("") {
			switch extension := path.Ext(name); {
			case path.Dir(name) == ".github/workflows" && (extension == ".yml" || extension == ".yaml"):
				content, err := snapshot.Read(name, entry)
				if err != nil {
					return err
				}
				builds = append(builds, workflowBuilds(name, content, source.Location)...)
			case dockerfileName.MatchString(path.Base(name)) && extension != ".dockerignore" && !foreignFolder.MatchString(name):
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

func choose(location repourl.Location, dockerfiles []string, builds []Component) (chosen []Component) {
	for _, c := range builds {
		if !slices.Contains(dockerfiles, c.Build.Dockerfile) || forDevelopers.MatchString(c.Build.Dockerfile+"/"+c.Build.Target) {
			continue
		}
		same := slices.IndexFunc(chosen, func(other Component) bool {
			return other.Image == c.Image && c.Image != "" || other.Build.Dockerfile == c.Build.Dockerfile && other.Build.Target == c.Build.Target
		})
		if same < 0 {
			chosen = append(chosen, c)
		} else if c.Image != "" && (c.OnTag && !chosen[same].OnTag || chosen[same].Image == "") {
			chosen[same] = c
		}
	}
	if len(chosen) == 0 {
		for _, name := range slices.DeleteFunc(slices.Clone(dockerfiles), forDevelopers.MatchString) {
			c := Component{Build: inputs.Build{Dockerfile: name}, Basis: "no workflow was seen to build " + name + ", so check its context and target too"}
			if dir := path.Dir(name); dir != "." {
				c.Include = globSign.ReplaceAllString(dir, `\$0`) + "/**"
			}
			chosen = append(chosen, c)
		}
	}
	if len(chosen) == 0 {
		chosen = []Component{{Build: inputs.Build{Dockerfile: "Dockerfile"}, Basis: "no Dockerfile was found, so every file counts until build names one"}}
	}
	for i := range chosen {
		c := &chosen[i]
		if c.Name = slug(path.Base(location.Path())); len(chosen) > 1 {
			c.Name = slug(c.Name + "-" + variant(c.Build))
		}
		if c.Image == "" {
			c.Image = defaultImage(location, c.Name)
		} else if len(chosen) > 1 {
			c.Name = slug(path.Base(c.Image))
		}
		dockerfiles = slices.DeleteFunc(dockerfiles, func(name string) bool { return name == c.Build.Dockerfile })
	}
	chosen[len(chosen)-1].LeftOut = dockerfiles
	return chosen
}

var (
	commonWords = regexp.MustCompile(`(?i)(docker|container)file`)
	punctuation = regexp.MustCompile(`[^a-z0-9]+`)
)

// variant is what tells a build from the repository's others.
func variant(build inputs.Build) string {
	return commonWords.ReplaceAllString(path.Base(path.Dir(build.Dockerfile))+"-"+path.Base(build.Dockerfile), "") + "-" + build.Target
}

// slug makes text fit to name a project, a component or an image, with room for a number.
func slug(text string) string {
	text = strings.Trim(punctuation.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return cmp.Or(strings.TrimRight(fmt.Sprintf("%.56s", text), "-"), "product")
}

func defaultImage(location repourl.Location, name string) string {
	if location.Host() == "github.com" {
		return "ghcr.io/" + slug(path.Dir(location.Path())) + "/" + name
	}
	return Placeholder + name
}

// Distinct renames whatever two repositories' components have in common, as a configuration takes no repeats.
func Distinct(components []Component) {
	names, images := map[string]bool{}, map[string]bool{}
	for i := range components {
		c := &components[i]
		for n, base := 2, c.Name; names[c.Name]; n++ {
			c.Name = fmt.Sprintf("%s-%d", base, n)
		}
		if images[imageref.Repository(c.Image)] {
			c.Basis, c.Image, c.From = "another component already has "+c.Image, Placeholder+c.Name, ""
		}
		names[c.Name], images[imageref.Repository(c.Image)] = true, true
	}
}
