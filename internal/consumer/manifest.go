package consumer

import (
	"regexp"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// pinNested pins, at any depth, the image strings of manifests and the image mappings of Helm values.
func (p *pinner) pinNested(v *yamledit.Value) error {
	helmName := p.helmImageName(v)
	if helmName != nil {
		if err := p.pinHelmImage(v, helmName); err != nil {
			return err
		}
	}
	for key, child := range v.Children() {
		isText := child.Text() != ""
		var err error
		switch {
		case isText && helmName != nil:
			// It is a field of the Helm image, which is pinned as a whole.
		case isText && (isImageKey(key) || key == "value"):
			inContainer := key == "image" && v.Get("name") != nil
			err = p.pinImageString(child, inContainer)
		case child.IsAlias():
			// It is pinned at its anchor.
		default:
			err = p.pinNested(child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isImageKey(key string) bool { return strings.HasSuffix(strings.ToLower(key), "image") }

// pinImageString pins "name:tag". A bare name is a reference only in a container: elsewhere another field has its tag.
func (p *pinner) pinImageString(v *yamledit.Value, inContainer bool) error {
	if !p.onlyReads() && p.isTemplated(v.Text()) {
		return v.Editable() // It gives the error for a template.
	}
	current := imageref.Split(v.Text())
	if !p.owns(current.Name) || (current.IsBare() && !inContainer) {
		return nil
	}
	return v.Set(p.pinnedString(v.Text()))
}

var variable = regexp.MustCompile(`\$\{[^}]*\}|\$\(\w+\)|\$\w+|\{\{.*?\}\}`)

// isTemplated reports whether a reference is the component's once its variables are filled in.
func (p *pinner) isTemplated(text string) bool {
	if !variable.MatchString(text) || strings.Contains(text, "\n") {
		return false
	}
	// With its dot, the stand-in can be read as a registry's host as well as a tag.
	filled := imageref.Split(variable.ReplaceAllString(text, "filled.in"))
	return !filled.IsBare() && p.owns(filled.Name)
}

// pinnedString returns what a reference becomes. It has both a tag and a digest only if it had both before.
func (p *pinner) pinnedString(text string) string {
	current := imageref.Split(text)
	renamed := p.isFormerName(current.Name)
	want, change := p.next(current, renamed, matrix.PinAuto)
	if !change {
		return text
	}
	want.Name = current.Name
	if renamed {
		want.Name = p.component.Image
	}
	hadBoth := current.Tag != "" && current.Digest != ""
	if want.Digest != "" && !hadBoth {
		want.Tag = ""
	}
	return want.String()
}
