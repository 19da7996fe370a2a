package registry

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
)

// versionLabels say which build an image is, and nothing about how it runs.
var versionLabels = []string{
	"version",
	"release",
	"revision",
	"commit",
	"git-commit",
	"git.commit",
	"vcs-ref",
	"build-date",
	"io.buildah.version",
	"org.opencontainers.image.version",
	"org.opencontainers.image.revision",
	"org.opencontainers.image.created",
	"org.opencontainers.image.ref.name",
	"org.label-schema.version",
	"org.label-schema.vcs-ref",
	"org.label-schema.build-date",
}

// settings are an image's run-time settings by name. They are read from the raw
// configuration, as a typed one would drop those that are newer than its library.
type settings map[string]any

func parseSettings(raw []byte) (settings, error) {
	var file struct{ Config settings }
	if err := json.Unmarshal(raw, &file); err != nil {
		return nil, err
	}
	if labels, ok := file.Config["Labels"].(map[string]any); ok {
		maps.DeleteFunc(labels, func(key string, _ any) bool { return slices.Contains(versionLabels, key) })
	}
	// Docker's classic builder puts the ids of its container and of the parent image here.
	delete(file.Config, "Hostname")
	delete(file.Config, "Image")
	// Builders differ in whether they write a setting that is empty.
	maps.DeleteFunc(file.Config, func(_ string, value any) bool { return isEmpty(value) })
	return file.Config, nil
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return reflect.ValueOf(value).IsZero()
}

// differingSetting returns the name of the first setting that differs, or "".
func differingSetting(a, b platformImage) string {
	if !reflect.DeepEqual(a.config.Platform(), b.config.Platform()) {
		return "Platform"
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(a.settings)), maps.Keys(b.settings))
	for _, name := range slices.Sorted(slices.Values(names)) {
		if !reflect.DeepEqual(a.settings[name], b.settings[name]) {
			return name
		}
	}
	return ""
}
