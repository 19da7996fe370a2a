package consumer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// SettingsKey is the key of the controller's ConfigMap that holds its settings.
const SettingsKey = "config.yaml"

func keyPath(c matrix.Component) []string { return strings.Split(c.ConfigKey, ".") }

// isControllerImage tells the controller's {name, tag, digest} from the image mappings of Helm values.
func isControllerImage(image *yamledit.Value) bool {
	isHelms := func(key string) bool { return image.Get(key) != nil }
	return image.IsMapping() && !slices.ContainsFunc([]string{"repository", "image", "registry"}, isHelms)
}

// findControllerImage adds the group if it is the controller's entry at a configKey. Its place says whose it is.
func (f *finder) findControllerImage(g *group) bool {
	if !isControllerImage(g.mapping) {
		return false
	}
	path, root := g.path()
	at := slices.IndexFunc(f.components, func(c matrix.Component) bool {
		return c.ConfigKey != "" && strings.EqualFold(c.ConfigKey, path)
	})
	if at < 0 || root.kind != "" {
		return false
	}
	r := &reference{form: controllerDefault, group: g}
	if root.key.text == SettingsKey {
		r.form = controllerSetting
	}
	if name := g.field("name"); name.read() != "" {
		r.name = name
		r.Name = name.text
	}
	r.match = matchAnyway(f.components[at], r.Name)
	if r.form == controllerDefault && r.relation == onDockerHub && !strings.Contains(r.Name, "/") {
		// Helm values name an image so, and have its registry elsewhere.
		return false
	}
	r.setVersion(g.field("tag"), g.field("digest"))
	f.add(r)
	return true
}

// controllerConfigMaps returns the ConfigMaps of a file that hold the controller's settings.
func controllerConfigMaps(components []matrix.Component, objects []*yamledit.Value) (found []*yamledit.Value) {
	for _, object := range objects {
		switch object.Get("kind").Text() {
		case "List":
			var items []*yamledit.Value
			for _, item := range object.Get("items").Children() {
				items = append(items, item)
			}
			found = append(found, controllerConfigMaps(components, items)...)
		case "ConfigMap":
			isNamed := object.Get("metadata", "name").Text() == "model-serving-config"
			if isNamed || hasControllerImage(components, object.Get("data", SettingsKey).Text()) {
				found = append(found, object)
			}
		}
	}
	return found
}

func hasControllerImage(components []matrix.Component, settings string) bool {
	file, err := yamledit.Parse(settings)
	if err != nil || len(file.Documents()) == 0 {
		return false
	}
	return slices.ContainsFunc(components, func(c matrix.Component) bool {
		return c.ConfigKey != "" && isControllerImage(file.Documents()[0].Get(keyPath(c)...))
	})
}

// addSettings gives the controller's ConfigMaps in a text the components that they leave to its defaults.
func (p *pinner) addSettings(text string) (string, []Mention, error) {
	var added []Mention
	for _, c := range p.matrix.Components {
		if c.ConfigKey == "" || !strings.Contains(text, "ConfigMap") || !mayHaveSettings(text) {
			continue
		}
		// What is added has no position, so each component gets a parse of its own.
		file, err := yamledit.Parse(text)
		if err != nil {
			return text, nil, nil //nolint:nilerr // A template or a script has no ConfigMap to add to.
		}
		want := imageref.Ref{Name: c.Image, Tag: c.WrittenTag()}
		if p.prefersDigest(c, matrix.PinAuto) {
			want = imageref.ByDigest(c.Image, c.Digest)
		}
		marks := findMarks(text)
		for _, configMap := range controllerConfigMaps(p.matrix.Components, file.Documents()) {
			data := configMap.Get("data")
			if marks.cover(configMap.Line()) || data.Get(SettingsKey) != nil && marks.cover(data.Get(SettingsKey).Line()) {
				continue
			}
			wasAdded, err := addToConfigMap(configMap, c, want)
			if err != nil {
				return "", nil, err
			}
			if wasAdded {
				added = append(added, Mention{Line: configMap.Line(), Component: c.Name, Outcome: Edited, To: want.String()})
			}
		}
		if text, err = file.Text(); err != nil {
			return "", nil, err
		}
	}
	return text, added, nil
}

// mayHaveSettings spares a large bundle from being parsed once for each component.
func mayHaveSettings(text string) bool {
	return strings.Contains(text, "model-serving-config") || strings.Contains(text, SettingsKey)
}

func addToConfigMap(configMap *yamledit.Value, c matrix.Component, want imageref.Ref) (added bool, err error) {
	value := configMap.Get("data", SettingsKey)
	if value == nil {
		text, err := withSetting("", c, want)
		if err != nil {
			return false, err
		}
		return true, configMap.Put([]string{"data"}, yamledit.Entry{Key: SettingsKey, Text: text})
	}
	if !value.IsScalar() {
		return false, value.Errorf("this value should be text")
	}
	settings := value.Content()
	if err := settings.Parse(); err != nil {
		return false, value.Errorf("the text in this value is not valid YAML (%v)", err)
	}
	return addSetting(settings, c, want)
}

// withSetting returns the controller's settings with an entry for a component, if they lack one.
func withSetting(text string, c matrix.Component, want imageref.Ref) (string, error) {
	settings, err := yamledit.Parse(text)
	if err != nil {
		return "", fmt.Errorf("its %s is not valid YAML: %w", SettingsKey, err)
	}
	if _, err := addSetting(settings, c, want); err != nil {
		return "", err
	}
	return settings.Text()
}

func addSetting(settings *yamledit.File, c matrix.Component, want imageref.Ref) (added bool, err error) {
	for _, root := range settings.Documents() {
		if image := root.Get(keyPath(c)...); image.Get("name") != nil || image.Get("tag") != nil ||
			image.Get("digest") != nil {
			return false, nil
		}
	}
	version := yamledit.Entry{Key: "digest", Text: want.Digest}
	if want.Digest == "" {
		version = yamledit.Entry{Key: "tag", Text: want.Tag, Comment: c.Digest}
	}
	return true, settings.Put(keyPath(c), yamledit.Entry{Key: "name", Text: want.Name}, version)
}
