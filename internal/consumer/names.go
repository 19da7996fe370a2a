package consumer

import (
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
)

// exactMatch is above the score of any mirror.
const exactMatch = 1000

// matchScore says how well a name stands for an image, or 0 if it does not.
// A mirror keeps the image's path under another prefix, and the longer that path, the better the match.
func matchScore(name, image string) int {
	if imageref.Repository(name) == imageref.Repository(image) {
		return exactMatch
	}
	if !isMirror(name, image) {
		return 0
	}
	_, imagePath := imageref.HostAndPath(image)
	return len(imagePath)
}

func isMirror(name, image string) bool {
	_, path := imageref.HostAndPath(name)
	_, imagePath := imageref.HostAndPath(image)
	endsWith := func(suffix string) bool { return strings.HasSuffix("/"+path, "/"+suffix) }
	switch {
	case path == imagePath:
		return true
	case imageref.OnDockerHub(name):
		// A prefix there is another account, not a mirror.
		return false
	case !strings.Contains(imagePath, "/"):
		// One word, such as "agent", also ends the names of other people's images, so the host must be there too.
		return endsWith(imageref.Repository(image))
	}
	return endsWith(imagePath)
}

// Owner returns the component that an image name stands for, itself or by a mirror.
func Owner(components []matrix.Component, name string) (owner matrix.Component, found bool) {
	best := 0
	for _, c := range components {
		for _, image := range append([]string{c.Image}, c.FormerImages...) {
			if score := matchScore(name, image); score > best {
				owner = c
				best = score
			}
		}
	}
	return owner, best > 0
}

// IsCurrent reports whether a reference's tag or digest is the component's. Where there is a digest, it alone decides.
func IsCurrent(r imageref.Ref, c matrix.Component) bool {
	if r.Digest != "" {
		return r.Digest == c.Digest
	}
	return c.HasTag(r.Tag)
}

// owns reports whether an image name stands for the component being pinned.
func (p *pinner) owns(name string) bool {
	owner, found := Owner(p.matrix.Components, name)
	return found && owner.Name == p.component.Name
}

func (p *pinner) isFormerName(name string) bool {
	return slices.ContainsFunc(p.component.FormerImages, func(former string) bool {
		return matchScore(name, former) > matchScore(name, p.component.Image)
	})
}
