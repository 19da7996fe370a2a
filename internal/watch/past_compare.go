package watch

import (
	"context"
	"fmt"
	"time"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/registry"
)

// comparingTime bounds an import's comparisons of images, as each may download layers.
const comparingTime = 30 * time.Second

// comparisons finds the tags that CI built, but whose release may have kept the image before.
type comparisons struct {
	registry *registry.Client
	left     time.Duration
}

// doubt returns why a component's own tag may not be what its release shipped, or "".
func (c *comparisons) doubt(ctx context.Context, built plan.Component, stamps []string) string {
	before := built.Baseline
	kept := "a release by Holdfast keeps " + before.Tag + " if the two images are the same"
	if c.left <= 0 {
		return kept + ", and there was no time left to compare them"
	}
	ctx, cancel := context.WithTimeout(ctx, c.left)
	defer cancel()
	began := time.Now()
	old, now := imageref.ByDigest(built.Image, before.Digest), imageref.ByDigest(built.Image, built.Digest)
	difference, err := c.registry.Compare(ctx, old, now, stamps)
	c.left -= time.Since(began)
	switch {
	case err != nil:
		return kept + ", and they could not be compared: " + err.Error()
	case difference == nil:
		return fmt.Sprintf("%s was taken, but it has the same files as %s, which a release by Holdfast keeps unless forced",
			built.Tag, before.Tag)
	}
	return ""
}
