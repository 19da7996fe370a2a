package registry

import (
	"bytes"
	"context"
	"fmt"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/imageref"
)

// cosignSuffixes name the tags under which cosign attaches things to a digest.
var cosignSuffixes = []string{".sig", ".att", ".sbom"}

// Promote gives the target, a tag, the digest that from names, with
// every platform and attachment, and reports whether it had to. The tag is
// written last, so it is never seen without its signatures. A tag that has
// another digest is fault.Refused; it is never moved.
func (c *Client) Promote(ctx context.Context, from, target imageref.Ref) (made bool, err error) {
	digest := from.Digest
	if present, err := c.holds(ctx, target, digest); present || err != nil {
		return false, err
	}
	source, err := parse(from)
	if err != nil {
		return false, err
	}
	dest, err := parse(target)
	if err != nil {
		return false, err
	}
	manifest, err := remote.Get(source.Context().Digest(digest), c.options(ctx)...)
	if err == nil && source.Context().Name() != dest.Context().Name() {
		copier := &copier{Client: c, from: source.Context(), to: dest.Context(), done: map[v1.Hash]bool{}}
		err = copier.copy(ctx, manifest)
	}
	if err != nil {
		return false, explain(fmt.Sprintf("copying %s to %s", from, target.Name), err)
	}
	// The copy may have been long, and no registry promises to keep a tag from moving.
	if present, err := c.holds(ctx, target, digest); present || err != nil {
		return false, err
	}
	putErr := remote.Put(dest, manifest, c.options(ctx)...)
	// What is there now decides: ECR answers a repeated put with an error.
	switch present, err := c.holds(ctx, target, digest); {
	case present || err != nil:
		return present, err
	case putErr != nil:
		return false, explain("tagging "+target.String(), putErr)
	}
	return false, fault.Unavailable.Errorf("the registry took %s but does not show it yet", target)
}

func (c *Client) holds(ctx context.Context, target imageref.Ref, digest string) (bool, error) {
	current, err := c.Digest(ctx, target)
	if current != "" && current != digest {
		return false, fault.Refused.Errorf("the image tag %s is %s, not %s", target, current, digest)
	}
	return current == digest, err
}

type copier struct {
	*Client
	from, to name.Repository
	done     map[v1.Hash]bool
}

// copy copies a manifest by digest, and then what is attached to it or to its platforms.
func (c *copier) copy(ctx context.Context, manifest *remote.Descriptor) error {
	if err := remote.Push(c.to.Digest(manifest.Digest.String()), manifest, c.options(ctx)...); err != nil {
		return err
	}
	subjects := []v1.Descriptor{manifest.Descriptor}
	if manifest.MediaType.IsIndex() {
		index, err := v1.ParseIndexManifest(bytes.NewReader(manifest.Manifest))
		if err != nil {
			return err
		}
		subjects = append(subjects, index.Manifests...)
	}
	for _, subject := range subjects {
		if !c.done[subject.Digest] {
			c.done[subject.Digest] = true
			if err := c.copyAttachments(ctx, subject.Digest); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *copier) copyAttachments(ctx context.Context, subject v1.Hash) error {
	for _, suffix := range cosignSuffixes {
		if err := c.copyTag(ctx, subject.Algorithm+"-"+subject.Hex+suffix); err != nil {
			return err
		}
	}
	referrers, err := remote.Referrers(c.from.Digest(subject.String()), c.options(ctx)...)
	if err != nil {
		return err
	}
	index, err := referrers.IndexManifest()
	if err != nil {
		return err
	}
	for _, referrer := range index.Manifests {
		manifest, err := remote.Get(c.from.Digest(referrer.Digest.String()), c.options(ctx)...)
		if err == nil {
			err = c.copy(ctx, manifest)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyTag leaves a tag that the destination already has, as it may hold more signatures.
func (c *copier) copyTag(ctx context.Context, tag string) error {
	if digest, err := c.Digest(ctx, imageref.ByTag(c.from.Name(), tag)); digest == "" {
		return err
	}
	if digest, err := c.Digest(ctx, imageref.ByTag(c.to.Name(), tag)); digest != "" || err != nil {
		return err
	}
	manifest, err := remote.Get(c.from.Tag(tag), c.options(ctx)...)
	if err != nil {
		return err
	}
	return remote.Push(c.to.Tag(tag), manifest, c.options(ctx)...)
}
