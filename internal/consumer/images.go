package consumer

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// search pins, at any depth, the image strings of manifests and the image mappings of Helm values.
func (p *pinner) search(v *yamledit.Value) error {
	handled, err := p.helmImage(v)
	if err != nil {
		return err
	}
	for key, child := range v.Children() {
		var err error
		switch {
		case handled && child.Text() != "":
		case child.Text() != "" && (strings.HasSuffix(strings.ToLower(key), "image") || key == "value"):
			err = p.imageString(child, key == "image" && v.Get("name") != nil)
		case child.IsAlias():
			// What it stands for is pinned where it is written.
		default:
			err = p.search(child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// imageString pins "name:tag". A bare name is a reference only in a container; elsewhere its tag is kept apart.
func (p *pinner) imageString(v *yamledit.Value, inContainer bool) error {
	current := imageref.Split(v.Text())
	name := current.Name
	if p.tags == nil && p.isTemplated(v.Text()) {
		return v.Editable()
	}
	if !p.owns(name) || current.IsBare() && !inContainer {
		return nil
	}
	return v.Set(p.pinnedString(v.Text()))
}

var variable = regexp.MustCompile(`\$\{[^}]*\}|\$\(\w+\)|\$\w+|\{\{.*?\}\}`)

// isTemplated reports whether a reference is the component's once its variables are filled in.
func (p *pinner) isTemplated(text string) bool {
	current := imageref.Split(variable.ReplaceAllString(text, "filled.in"))
	name := current.Name
	return variable.MatchString(text) && !strings.Contains(text, "\n") && !current.IsBare() && p.owns(name)
}

// pinnedString keeps the form name:tag@digest where it finds it.
func (p *pinner) pinnedString(text string) string {
	current := imageref.Split(text)
	name := current.Name
	renamed := p.isFormerName(name)
	want, change := p.next(current, renamed, matrix.PinAuto)
	if !change {
		return text
	}
	if renamed {
		name = p.component.Image
	}
	if want.Digest == "" || current.Tag != "" && current.Digest != "" {
		name += ":" + want.Tag
	}
	if want.Digest != "" {
		name += "@" + want.Digest
	}
	return name
}

// helmImage pins a mapping such as {repository, tag}. It reports whether v is one for this component.
func (p *pinner) helmImage(v *yamledit.Value) (bool, error) {
	tag, digest := v.Get("tag"), v.Get("digest")
	var name *yamledit.Value
	for _, key := range []string{"name", "image", "repository"} {
		if field := v.Get(key); field.Text() != "" && (key == "repository" || tag != nil || digest != nil) {
			name = field
		}
	}
	full := path.Join(v.Get("registry").Text(), name.Text())
	if name == nil || !p.owns(full) {
		return false, nil
	}
	var current imageref.Ref
	current.Tag, current.Digest, _ = strings.Cut(tag.Text(), "@")
	current.Digest = cmp.Or(digest.Text(), current.Digest)
	if p.isFormerName(full) {
		return true, name.Errorf("the image has moved to %s: change its name here first", p.component.Image)
	}
	want, change := p.next(current, false, matrix.PinAuto)
	if !change {
		return true, nil
	}
	if err := v.Editable(); err != nil {
		return true, err
	}
	var err error
	if digest != nil && (digest.Text() != "" || want.Digest != "") {
		err = digest.Set(want.Digest)
	} else if want.Digest != "" {
		// A chart without a digest value still writes "repository:tag", where this is valid.
		want.Tag += "@" + want.Digest
	}
	switch {
	case tag != nil:
		defer p.note(tag, want, "")
		return true, errors.Join(err, tag.Set(want.Tag))
	case digest == nil || want.Digest == "":
		return true, errors.Join(err, v.Add(yamledit.Entry{Key: "tag", Text: want.Tag}))
	}
	return true, err
}

func hasNamedItems(list *yamledit.Value) bool {
	for key, item := range list.Children() {
		return key == "" && item.Get("name") != nil && item.Get("tag") == nil
	}
	return false
}

func (p *pinner) kustomize(images *yamledit.Value) error {
	for _, image := range images.Children() {
		name := imageref.Split(image.Get("name").Text()).Name
		newName := image.Get("newName")
		if !p.owns(newName.Text()) && (!p.owns(name) || p.ownedByAnother(newName.Text())) {
			continue
		}
		if p.isFormerName(cmp.Or(newName.Text(), name)) {
			return image.Errorf("the image has moved to %s: set newName here first", p.component.Image)
		}
		var current imageref.Ref
		current.Tag, current.Digest, _ = strings.Cut(image.Get("newTag").Text(), "@")
		current.Digest = cmp.Or(image.Get("digest").Text(), current.Digest)
		if want, change := p.next(current, false, matrix.PinAuto); change {
			if err := p.setFields(image, "newTag", want, ""); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pinner) ownedByAnother(name string) bool {
	_, found := Owner(p.matrix.Components, name)
	return found && !p.owns(name)
}

// jsonStrings pins a ConfigMap whose values are JSON, as KServe's inferenceservice-config is.
func (p *pinner) jsonStrings(data *yamledit.Value) error {
	for key, value := range data.Children() {
		text := strings.TrimSpace(value.Text())
		_, imagePath := imageref.HostAndPath(p.component.Image)
		var err error
		switch {
		case strings.HasPrefix(key, "_"):
			// KServe and Knative keep their documentation under _example.
		case !strings.HasPrefix(text, "{"):
			err = p.imageString(value, false)
		case strings.Contains(text, path.Base(imagePath)):
			err = value.Edit(func(settings *yamledit.File) error { return p.search(settings.Documents()[0]) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
