package consumer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// Names reports whether a reference is the component's image. Where there is a digest, it alone decides.
func Names(r imageref.Ref, c matrix.Component) bool {
	return r.Digest == "" && c.HasTag(r.Tag) || r.Digest != "" && r.Digest == c.Digest
}

// PinReference returns what a reference to a component becomes in a release.
func PinReference(c matrix.Component, text string) string {
	return (&pinner{component: c}).pinnedString(text)
}

// References returns, by component, the different references in the data of a controller's ConfigMap.
// It may leave any part of one to the controller's defaults.
func References(components []matrix.Component, data map[string]string) (map[string][]imageref.Ref, error) {
	found := map[string][]imageref.Ref{}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if key != SettingsKey && !isJSONSetting(key, data[key]) {
			continue
		}
		file, err := yamledit.Parse(data[key])
		if err != nil && key == SettingsKey {
			return nil, fmt.Errorf("its %s is not valid YAML: %w", key, err)
		} else if err != nil {
			continue
		}
		for _, root := range file.Documents() {
			if key != SettingsKey {
				collect(found, components, root)
				continue
			}
			for _, c := range components {
				if image := root.Get(keyPath(c)...); c.ConfigKey != "" && image.IsMapping() {
					ref := imageref.Ref{Name: image.Get("name").Text(), Digest: image.Get("digest").Text()}
					if ref.Digest == "" {
						ref.Tag = image.Get("tag").Text()
					}
					found[c.Name] = []imageref.Ref{ref}
				}
			}
		}
	}
	return found, nil
}

func isJSONSetting(key, text string) bool {
	return !strings.HasPrefix(key, "_") && strings.HasPrefix(strings.TrimSpace(text), "{")
}

func collect(found map[string][]imageref.Ref, components []matrix.Component, v *yamledit.Value) {
	for key, child := range v.Children() {
		ref := imageref.Split(child.Text())
		owner, owned := Owner(components, ref.Name)
		if !owned || !strings.HasSuffix(strings.ToLower(key), "image") || ref.IsBare() {
			collect(found, components, child)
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
		// The pinner writes a release, so the reference is dressed as one.
		ref := imageref.Split(references[c.Name])
		p := &pinner{matrix: matrix.Matrix{Components: slices.Clone(components)}, component: matrix.Component{
			Name: c.Name, ConfigKey: c.ConfigKey, Image: ref.Name, Tag: ref.Tag, Digest: ref.Digest, FormerImages: append([]string{c.Image}, c.FormerImages...),
		}}
		p.matrix.Components[i] = p.component
		if err := p.liveData(edited); err != nil {
			return nil, fmt.Errorf("%s cannot be written to it: %w", c.Name, err)
		}
	}
	return edited, nil
}

func (p *pinner) liveData(data map[string]string) (err error) {
	if p.component.ConfigKey != "" {
		if data[SettingsKey], err = p.settings(data[SettingsKey]); err == nil {
			data[SettingsKey], err = editText(data[SettingsKey], p.spellName)
		}
		return err
	}
	for key, text := range data {
		if _, err := yamledit.Parse(text); err != nil || !isJSONSetting(key, text) {
			continue
		}
		if data[key], err = editText(text, p.search); err != nil {
			return err
		}
	}
	return nil
}

// spellName writes the name out, as the next controller's default may be spelt otherwise.
func (p *pinner) spellName(root *yamledit.Value) error {
	image := root.Get(keyPath(p.component)...)
	switch name := image.Get("name"); {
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
	editErr := edit(file.Documents()[0])
	text, err = file.Text()
	return text, cmp.Or(editErr, err)
}
