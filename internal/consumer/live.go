package consumer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// PinReference returns what a reference to a component becomes in a release.
func PinReference(c matrix.Component, text string) string {
	p := &pinner{component: c}
	return p.pinnedString(text)
}

// References returns, by component, the different references in the data of a controller's ConfigMap.
// A reference lacks any part that the ConfigMap leaves to the controller's defaults.
func References(components []matrix.Component, data map[string]string) (map[string][]imageref.Ref, error) {
	found := map[string][]imageref.Ref{}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		collect := collectImageStrings
		if key == SettingsKey {
			collect = collectConfigKeys
		} else if !isJSONSetting(key, data[key]) {
			continue
		}
		file, err := yamledit.Parse(data[key])
		if err != nil && key == SettingsKey {
			return nil, fmt.Errorf("its %s is not valid YAML: %w", key, err)
		}
		if err != nil {
			continue // It only looked like JSON.
		}
		for _, root := range file.Documents() {
			collect(found, components, root)
		}
	}
	return found, nil
}

// collectConfigKeys finds the reference at each component's configKey.
func collectConfigKeys(found map[string][]imageref.Ref, components []matrix.Component, root *yamledit.Value) {
	for _, c := range components {
		image := root.Get(keyPath(c)...)
		if c.ConfigKey == "" || !image.IsMapping() {
			continue
		}
		ref := imageref.Ref{Name: image.Get("name").Text(), Digest: image.Get("digest").Text()}
		if ref.Digest == "" {
			ref.Tag = image.Get("tag").Text()
		}
		found[c.Name] = []imageref.Ref{ref}
	}
}

// collectImageStrings finds, at any depth, the references under keys that end in "image".
func collectImageStrings(found map[string][]imageref.Ref, components []matrix.Component, v *yamledit.Value) {
	for key, child := range v.Children() {
		ref := imageref.Split(child.Text())
		owner, owned := Owner(components, ref.Name)
		if !owned || !isImageKey(key) || ref.IsBare() {
			collectImageStrings(found, components, child)
		} else if !slices.Contains(found[owner.Name], ref) {
			found[owner.Name] = append(found[owner.Name], ref)
		}
	}
}

// SetReferences returns the data of a controller's ConfigMap with references, by component, written exactly as given.
func SetReferences(components []matrix.Component, data, references map[string]string) (map[string]string, error) {
	edited := map[string]string{}
	maps.Copy(edited, data)
	for i, c := range components {
		if references[c.Name] == "" {
			continue
		}
		// A pinner writes only what a release ships, so it gets a release that ships this reference.
		release := matrix.Matrix{Components: slices.Clone(components)}
		release.Components[i] = withReference(c, imageref.Split(references[c.Name]))
		p := &pinner{matrix: release, component: release.Components[i]}
		pin := p.pinJSONSettings
		if c.ConfigKey != "" {
			pin = p.pinConfigKey
		}
		if err := pin(edited); err != nil {
			return nil, fmt.Errorf("%s cannot be written to it: %w", c.Name, err)
		}
	}
	return edited, nil
}

// withReference returns a component that ships a reference. Its own name becomes a former one, so that it is replaced.
func withReference(c matrix.Component, ref imageref.Ref) matrix.Component {
	return matrix.Component{
		Name:         c.Name,
		ConfigKey:    c.ConfigKey,
		Image:        ref.Name,
		Tag:          ref.Tag,
		Digest:       ref.Digest,
		FormerImages: append([]string{c.Image}, c.FormerImages...),
	}
}

func (p *pinner) pinConfigKey(data map[string]string) error {
	text, err := p.pinnedSettings(data[SettingsKey])
	if err != nil {
		return err
	}
	data[SettingsKey], err = editText(text, p.setName)
	return err
}

func (p *pinner) pinJSONSettings(data map[string]string) error {
	for key, text := range data {
		if !isJSONSetting(key, text) {
			continue
		}
		if _, err := yamledit.Parse(text); err != nil {
			continue // It only looked like JSON.
		}
		pinned, err := editText(text, p.pinNested)
		if err != nil {
			return err
		}
		data[key] = pinned
	}
	return nil
}

// setName writes the image's name even where it is the default, as the next controller may have another default.
func (p *pinner) setName(root *yamledit.Value) error {
	image := root.Get(keyPath(p.component)...)
	name := image.Get("name")
	switch {
	case name == nil:
		return image.Add(yamledit.Entry{Key: "name", Text: p.component.Image})
	case name.Text() != p.component.Image:
		return name.Set(p.component.Image)
	}
	return nil
}

func editText(text string, edit func(root *yamledit.Value) error) (string, error) {
	file, err := yamledit.Parse(text)
	if err != nil {
		return "", err
	}
	if err := edit(file.Documents()[0]); err != nil {
		return "", err
	}
	return file.Text()
}
