package consumer

import (
	"cmp"
	"errors"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// isKustomizeImages judges a list by its first item. One with a "tag" is from Helm values: Kustomize has "newTag".
func isKustomizeImages(list *yamledit.Value) bool {
	for key, item := range list.Children() {
		return key == "" && item.Get("name") != nil && item.Get("tag") == nil
	}
	return false
}

// pinKustomization pins Kustomize's own file, and Flux's Kustomization, which has its images under spec.
func (p *pinner) pinKustomization(root *yamledit.Value) error {
	return errors.Join(p.pinKustomizeImages(root.Get("images")), p.pinKustomizeImages(root.Get("spec", "images")))
}

func (p *pinner) pinKustomizeImages(images *yamledit.Value) error {
	for _, image := range images.Children() {
		if err := p.pinKustomizeImage(image); err != nil {
			return err
		}
	}
	return nil
}

func (p *pinner) pinKustomizeImage(image *yamledit.Value) error {
	name := imageref.Split(image.Get("name").Text()).Name
	newName := image.Get("newName").Text()
	// newName decides whose entry it is, unless it is no component's image.
	owner, found := Owner(p.matrix.Components, newName)
	if !found {
		owner, found = Owner(p.matrix.Components, name)
	}
	if !found || owner.Name != p.component.Name {
		return nil
	}
	if p.isFormerName(cmp.Or(newName, name)) {
		return image.Errorf("the image has moved to %s: set newName here first", p.component.Image)
	}
	want, change := p.next(readFields(image.Get("newTag"), image.Get("digest")), false, matrix.PinAuto)
	if !change {
		return nil
	}
	return p.setFields(image, "newTag", want, "")
}
