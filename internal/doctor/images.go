package doctor

import (
	"context"
	"strings"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/registry"
	"github.com/holdfast-release/holdfast/internal/scaffold"
)

func imageChecks(images *registry.Client, project *config.Project) (checks []check) {
	for _, c := range project.Components {
		checks = append(checks, readCheck(images, c.Image))
		for _, mirror := range c.Mirrors {
			checks = append(checks, mirrorCheck(images, mirror))
		}
		promotes := c.Publish.Via == plan.ViaPromote
		if candidate, err := c.Candidate(strings.Repeat("0", 40)); promotes && err == nil {
			if name := imageref.Repository(candidate.Name); name != imageref.Repository(c.Image) {
				checks = append(checks, readCheck(images, name))
			}
		}
		// In every other case it is CI that pushes.
		pushes := promotes || project.AliasUnchanged == config.AliasFinal
		if pushes && !strings.HasPrefix(c.Image, scaffold.Placeholder) {
			checks = append(checks, pushCheck(images, c.Image))
		}
	}
	return checks
}

func readCheck(images *registry.Client, image string) check {
	return check{"registry-read", image, func(ctx context.Context) Finding {
		if strings.HasPrefix(image, scaffold.Placeholder) {
			return Finding{Status: Failed, Message: "this name is a placeholder", Remedy: "Write the image that CI pushes."}
		}
		found, err := images.HasImages(ctx, image)
		if err == nil && !found {
			return Finding{Status: Warning, Message: "has no image yet", Remedy: "If it should have one, check the name."}
		}
		return outcome(err, "can be read",
			"Check the name, and run \"docker login\" as this user, or set DOCKER_CONFIG to a folder with a config.json.")
	}}
}

// mirrorCheck only warns, as a mirror may be out of reach of all but its cluster.
func mirrorCheck(images *registry.Client, mirror string) check {
	return check{"mirror-read", mirror, func(ctx context.Context) Finding {
		found, err := images.HasImages(ctx, mirror)
		switch {
		case err != nil:
			remedy := "Until it can be read from here, references to it are written without a look."
			return Finding{Status: Warning, Message: err.Error(), Remedy: remedy}
		case !found:
			return Finding{Status: Warning, Message: "has no image yet", Remedy: "Copy the image there, or check the name."}
		}
		return outcome(nil, "can be read", "")
	}}
}

func pushCheck(images *registry.Client, image string) check {
	return check{"registry-push", image, func(ctx context.Context) Finding {
		return outcome(images.CheckPush(ctx, image), "takes a push",
			"Log in as an account that may push to it: promote and aliasUnchanged write tags.")
	}}
}
