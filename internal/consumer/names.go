package consumer

import (
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
)

// likeness is highest for the image itself, lower for a mirror, which keeps the image's path under another prefix, and 0 for neither.
func likeness(name, image string) int {
	const exact = 1000
	host, path := imageref.HostAndPath(name)
	imageHost, imagePath := imageref.HostAndPath(image)
	switch {
	case host == imageHost && path == imagePath:
		return exact
	case !strings.Contains(imagePath, "/") && path != imagePath && !strings.HasSuffix("/"+path, "/"+imageHost+"/"+imagePath):
		// One word, such as "agent" or "controller", also ends the names of other people's images.
	case strings.HasSuffix("/"+path, "/"+imagePath) && (host != "docker.io" || path == imagePath):
		return len(imagePath)
	}
	return 0
}

// Owner returns the component that an image name stands for, itself or by a mirror.
func Owner(components []matrix.Component, name string) (owner matrix.Component, found bool) {
	best := 0
	for _, c := range components {
		for _, image := range append([]string{c.Image}, c.FormerImages...) {
			if score := likeness(name, image); score > best {
				owner, best = c, score
			}
		}
	}
	return owner, best > 0
}

func (p *pinner) owns(name string) bool {
	owner, found := Owner(p.matrix.Components, name)
	return found && owner.Name == p.component.Name
}

func (p *pinner) isFormerName(name string) bool {
	return slices.ContainsFunc(p.component.FormerImages, func(former string) bool { return likeness(name, former) > likeness(name, p.component.Image) })
}
