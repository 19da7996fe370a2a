package registry

import (
	"context"
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/holdfast-release/holdfast/internal/imageref"
)

// platformImage is an image for one platform.
type platformImage struct {
	v1.Image
	config   *v1.ConfigFile
	settings settings
}

// platforms returns the runnable images of a reference, by platform.
func (c *Client) platforms(ctx context.Context, reference imageref.Ref) (map[string]platformImage, error) {
	parsed, err := parse(reference)
	if err != nil {
		return nil, err
	}
	images := map[string]platformImage{}
	manifest, err := remote.Get(parsed, c.options(ctx)...)
	if err == nil {
		err = collect(images, manifest.Descriptor, manifest.Image, manifest.ImageIndex)
	}
	if err != nil {
		return nil, explain("reading "+reference.String(), err)
	}
	return images, nil
}

// collect adds an image, or all that an index lists. The descriptor says which of the two functions can load it.
func collect(
	images map[string]platformImage, descriptor v1.Descriptor,
	asImage func() (v1.Image, error), asIndex func() (v1.ImageIndex, error),
) error {
	if !descriptor.MediaType.IsIndex() {
		return collectImage(images, descriptor, asImage)
	}
	index, err := asIndex()
	if err != nil {
		return err
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return err
	}
	for _, child := range manifest.Manifests {
		// BuildKit lists its provenance, which differs on every build, as a platform.
		if child.Annotations["vnd.docker.reference.type"] == "attestation-manifest" {
			continue
		}
		err := collect(images, child,
			func() (v1.Image, error) { return index.Image(child.Digest) },
			func() (v1.ImageIndex, error) { return index.ImageIndex(child.Digest) })
		if err != nil {
			return err
		}
	}
	return nil
}

func collectImage(images map[string]platformImage, descriptor v1.Descriptor, asImage func() (v1.Image, error)) error {
	image, err := asImage()
	if err != nil {
		return err
	}
	config, err := image.ConfigFile()
	if err != nil {
		return err
	}
	raw, err := image.RawConfigFile()
	if err != nil {
		return err
	}
	settings, err := parseSettings(raw)
	if err != nil {
		return err
	}
	platform := "no platform"
	if descriptor.Platform != nil {
		platform = descriptor.Platform.String()
	} else if config.Platform() != nil {
		platform = config.Platform().String()
	}
	if _, taken := images[platform]; taken {
		platform = fmt.Sprintf("%s (%d)", platform, len(images))
	}
	images[platform] = platformImage{Image: image, config: config, settings: settings}
	return nil
}

// Revision returns the commit that an image's label says it was built from, or "".
func (c *Client) Revision(ctx context.Context, reference imageref.Ref) (string, error) {
	images, err := c.platforms(ctx, reference)
	for _, image := range images {
		if revision := image.config.Config.Labels["org.opencontainers.image.revision"]; revision != "" {
			return revision, nil
		}
	}
	return "", err
}
