package registry

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
)

// Compare returns nil if two images have the same files and run-time settings
// on every platform. Stamps are globs of files whose content is only a version.
func (c *Client) Compare(ctx context.Context, a, b imageref.Ref, stamps []string) (*Difference, error) {
	olds, err := c.platforms(ctx, a)
	if err != nil {
		return nil, err
	}
	news, err := c.platforms(ctx, b)
	if err != nil {
		return nil, err
	}
	platforms := slices.Sorted(maps.Keys(olds))
	if others := slices.Sorted(maps.Keys(news)); !slices.Equal(platforms, others) || len(platforms) == 0 {
		return &Difference{What: fmt.Sprintf("the platforms differ: %v and %v", platforms, others)}, nil
	}
	// Settings come first on all platforms, as they need no layer.
	for _, platform := range platforms {
		if setting := differingSetting(olds[platform], news[platform]); setting != "" {
			return &Difference{Platform: platform, What: "the setting " + setting + " differs"}, nil
		}
	}
	for _, platform := range platforms {
		difference, err := compareFiles(olds[platform], news[platform], stamps)
		if err != nil {
			return nil, explain(fmt.Sprintf("comparing %s with %s", a, b), err)
		}
		if difference != nil {
			difference.Platform = platform
			return difference, nil
		}
	}
	return nil, nil
}

// versionLabels say which build an image is, and nothing about how it runs.
var versionLabels = strings.Fields(`version release revision commit git-commit git.commit vcs-ref build-date io.buildah.version
	org.opencontainers.image.version org.opencontainers.image.revision org.opencontainers.image.created org.opencontainers.image.ref.name
	org.label-schema.version org.label-schema.vcs-ref org.label-schema.build-date`)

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
	maps.DeleteFunc(file.Config, func(name string, value any) bool {
		// Hostname and Image are the classic builder's container and parent. Builders differ in whether they write what is empty.
		v := reflect.ValueOf(value)
		return name == "Hostname" || name == "Image" || value == nil || v.IsZero() || (v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.Len() == 0
	})
	return file.Config, nil
}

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
