package consumer

import (
	"errors"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// helmImageName returns the field that names the image, if v is the component's image in Helm values; or nil.
func (p *pinner) helmImageName(v *yamledit.Value) *yamledit.Value {
	keys := []string{"repository"}
	if v.Get("tag") != nil || v.Get("digest") != nil {
		// These keys are too common to mean an image by themselves.
		keys = append(keys, "image", "name")
	}
	for _, key := range keys {
		name := v.Get(key)
		if name.Text() == "" {
			continue
		}
		if p.owns(fullHelmName(v, name)) {
			return name
		}
		return nil
	}
	return nil
}

func fullHelmName(image, name *yamledit.Value) string {
	return imageref.JoinName(image.Get("registry").Text(), name.Text())
}

// pinHelmImage pins a mapping such as {repository, tag}.
func (p *pinner) pinHelmImage(image, name *yamledit.Value) error {
	if p.isFormerName(fullHelmName(image, name)) {
		return name.Errorf("the image has moved to %s: change its name here first", p.component.Image)
	}
	tag := image.Get("tag")
	digest := image.Get("digest")
	want, change := p.next(readFields(tag, digest), false, matrix.PinAuto)
	if !change {
		return nil
	}
	if err := image.Editable(); err != nil {
		return err
	}
	if digest == nil {
		// A chart without a digest value writes "repository:tag", so the digest can follow the tag.
		return p.setHelmTag(image, want.TagWithDigest(), want)
	}
	var digestErr error
	if digest.Text() != "" || want.Digest != "" {
		digestErr = digest.Set(want.Digest)
	}
	if tag == nil && want.Digest != "" {
		return digestErr
	}
	return errors.Join(digestErr, p.setHelmTag(image, want.Tag, want))
}

func (p *pinner) setHelmTag(image *yamledit.Value, text string, want imageref.Ref) error {
	tag := image.Get("tag")
	if tag == nil {
		return image.Add(yamledit.Entry{Key: "tag", Text: text})
	}
	if err := tag.Set(text); err != nil {
		return err
	}
	p.setDigestComment(tag, want, "")
	return nil
}
