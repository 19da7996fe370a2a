package registry

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/imageref"
)

// Predates reports whether an image was built before a base moved: it is older
// than the new base, or it is built on the layers of the old one.
func (c *Client) Predates(ctx context.Context, reference, oldBase, newBase imageref.Ref) (bool, error) {
	images, err := c.platforms(ctx, reference)
	if err != nil {
		return false, err
	}
	newBases, err := c.platforms(ctx, newBase)
	if err != nil {
		return false, err
	}
	oldBases, err := c.platformsIfPresent(ctx, oldBase)
	if err != nil {
		return false, err
	}
	for platform, image := range images {
		if image.isOlderThan(newBases[platform]) {
			return true, nil
		}
		if image.isBuiltOn(oldBases[platform]) && !image.isBuiltOn(newBases[platform]) {
			return true, nil
		}
	}
	return false, nil
}

func (c *Client) platformsIfPresent(ctx context.Context, reference imageref.Ref) (map[string]platformImage, error) {
	digest, err := c.Digest(ctx, reference)
	if err != nil || digest == "" {
		return nil, err
	}
	return c.platforms(ctx, reference)
}

// earliestRealDate is later than the dates that reproducible builds put in place of the real one.
var earliestRealDate = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)

// isOlderThan is false for a zero base, which stands for a platform that the base lacks.
func (i platformImage) isOlderThan(base platformImage) bool {
	if base.config == nil {
		return false
	}
	created := i.config.Created.Time
	return created.After(earliestRealDate) && created.Before(base.config.Created.Time)
}

// isBuiltOn reports whether the image's lowest layers are those of a base. It is false for a zero base.
func (i platformImage) isBuiltOn(base platformImage) bool {
	if base.config == nil {
		return false
	}
	own := i.config.RootFS.DiffIDs
	lower := base.config.RootFS.DiffIDs
	return len(lower) > 0 && len(own) >= len(lower) && slices.Equal(own[:len(lower)], lower)
}
