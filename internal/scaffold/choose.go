package scaffold

import (
	"path"
	"regexp"
	"slices"

	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/repourl"
)

var (
	// forDevelopers matches a path or a target that is unlikely to be released.
	forDevelopers = regexp.MustCompile(
		`(?i)(^|[/._-])(dev|devel|develop|developer|tests?|e2e|examples?|samples?|docs?|hack)([/._-]|$)`)
	globCharacter = regexp.MustCompile(`[][{}*?!\\]`)
)

// choose returns a repository's components, from the best evidence that it has.
func choose(location repourl.Location, dockerfiles []string, builds []Component) []Component {
	chosen := fromWorkflows(dockerfiles, builds)
	if len(chosen) == 0 {
		chosen = fromDockerfiles(dockerfiles)
	}
	if len(chosen) == 0 {
		chosen = []Component{{
			Build: inputs.Build{Dockerfile: "Dockerfile"},
			Basis: "no Dockerfile was found, so every file counts until build names one",
		}}
	}
	giveNames(chosen, location)

	for _, c := range chosen {
		dockerfiles = slices.DeleteFunc(dockerfiles, func(name string) bool { return name == c.Build.Dockerfile })
	}
	// The draft lists them once, after the repository's last component.
	chosen[len(chosen)-1].LeftOut = dockerfiles
	return chosen
}

// fromWorkflows returns one build for each image that the workflows seem to release.
func fromWorkflows(dockerfiles []string, builds []Component) (chosen []Component) {
	for _, c := range builds {
		if !slices.Contains(dockerfiles, c.Build.Dockerfile) {
			continue
		}
		if forDevelopers.MatchString(c.Build.Dockerfile + "/" + c.Build.Target) {
			continue
		}
		same := slices.IndexFunc(chosen, c.makesSameImage)
		if same < 0 {
			chosen = append(chosen, c)
		} else if c.isBetterGuessThan(chosen[same]) {
			chosen[same] = c
		}
	}
	return chosen
}

func (c Component) makesSameImage(other Component) bool {
	if c.Image != "" && c.Image == other.Image {
		return true
	}
	return c.Build.Dockerfile == other.Build.Dockerfile && c.Build.Target == other.Build.Target
}

// isBetterGuessThan prefers a build whose image is known, and then one that a version tag starts.
func (c Component) isBetterGuessThan(other Component) bool {
	if c.Image == "" {
		return false
	}
	return other.Image == "" || (c.OnTag && !other.OnTag)
}

func fromDockerfiles(dockerfiles []string) (chosen []Component) {
	for _, name := range dockerfiles {
		if forDevelopers.MatchString(name) {
			continue
		}
		c := Component{
			Build: inputs.Build{Dockerfile: name},
			Basis: "no workflow was seen to build " + name + ", so check its context and target too",
		}
		if dir := path.Dir(name); dir != "." {
			c.Include = globCharacter.ReplaceAllString(dir, `\$0`) + "/**"
		}
		chosen = append(chosen, c)
	}
	return chosen
}
