package consumer

import (
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// SettingsKey is the key of the controller's ConfigMap that holds its settings.
const SettingsKey = "config.yaml"

func keyPath(c matrix.Component) []string { return strings.Split(c.ConfigKey, ".") }

// isControllerConfig reports whether any component's configKey leads to an image in the controller's form.
func (p *pinner) isControllerConfig(root *yamledit.Value) bool {
	return slices.ContainsFunc(p.matrix.Components, func(c matrix.Component) bool {
		return isNamedImage(root.Get(keyPath(c)...))
	})
}

// isNamedImage tells the controller's {name, tag, digest} from the image mappings of Helm values.
func isNamedImage(image *yamledit.Value) bool {
	return image.IsMapping() && image.Get("repository") == nil && image.Get("image") == nil
}

func (p *pinner) isControllerConfigMap(root *yamledit.Value) bool {
	if root.Get("metadata", "name").Text() == "model-serving-config" {
		return true
	}
	settings, err := yamledit.Parse(root.Get("data", SettingsKey).Text())
	return err == nil && slices.ContainsFunc(settings.Documents(), p.isControllerConfig)
}

func (p *pinner) pinControllerConfigMap(root *yamledit.Value) error {
	if p.component.ConfigKey == "" {
		return nil
	}
	if settings := root.Get("data", SettingsKey); settings != nil {
		return settings.Edit(p.pinSettings)
	}
	text, err := p.pinnedSettings("")
	if err != nil {
		return err
	}
	return root.Put([]string{"data"}, yamledit.Entry{Key: SettingsKey, Text: text})
}

// pinSettings pins the settings in the ConfigMap, and adds the component if they lack it.
func (p *pinner) pinSettings(settings *yamledit.File) error {
	c := p.component
	for _, root := range settings.Documents() {
		if image := root.Get(keyPath(c)...); image.IsMapping() {
			return p.pinNamedImage(image, matrix.PinAuto, c.Digest)
		}
	}
	want, _ := p.next(imageref.Ref{}, false, matrix.PinAuto)
	field := yamledit.Entry{Key: "digest", Text: want.Digest}
	if want.Digest == "" {
		field = yamledit.Entry{Key: "tag", Text: want.Tag, Comment: c.Digest}
	}
	return settings.Put(keyPath(c), yamledit.Entry{Key: "name", Text: c.Image}, field)
}

// pinControllerDefaults writes tags: a digest in the defaults makes the controller ignore its users' tags.
func (p *pinner) pinControllerDefaults(root *yamledit.Value) error {
	if image := root.Get(keyPath(p.component)...); isNamedImage(image) {
		return p.pinNamedImage(image, matrix.PinTag, "")
	}
	// Helm values look the same where they override only a tag, and may name the other images in full.
	return p.pinNested(root)
}

func (p *pinner) pinNamedImage(image *yamledit.Value, defaultPin matrix.Pin, comment string) error {
	name := image.Get("name")
	renamed := p.isFormerName(name.Text())
	current := imageref.Ref{Tag: image.Get("tag").Text(), Digest: image.Get("digest").Text()}
	want, change := p.next(current, renamed, defaultPin)
	if !change {
		return nil
	}
	if err := p.setFields(image, "tag", want, comment); err != nil {
		return err
	}
	if renamed {
		return name.Set(p.component.Image)
	}
	return nil
}

// pinnedSettings returns the text of the controller's settings with the component pinned.
func (p *pinner) pinnedSettings(text string) (string, error) {
	file, err := yamledit.Parse(text)
	if err != nil {
		return "", err
	}
	if err := p.pinSettings(file); err != nil {
		return "", err
	}
	return file.Text()
}
