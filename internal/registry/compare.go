package registry

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Difference is the first thing found that tells two images apart.
type Difference struct {
	Platform string `json:"platform,omitempty"`
	Path     string `json:"path,omitempty"`
	What     string `json:"what"`
}

func (d Difference) String() string {
	text := strings.TrimSpace(d.Path + " " + d.What)
	if d.Platform != "" {
		text += " on " + d.Platform
	}
	return text
}

// Compare returns nil if two images have the same files and run-time settings
// on every platform. Stamps are globs of files whose content is only a version.
func (c *Client) Compare(ctx context.Context, a, b string, stamps []string) (*Difference, error) {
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
		if setting := differingSetting(olds[platform].config, news[platform].config); setting != "" {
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

func differingSetting(a, b *v1.ConfigFile) string {
	if !reflect.DeepEqual(a.Platform(), b.Platform()) {
		return "Platform"
	}
	settings := func(file *v1.ConfigFile) reflect.Value {
		config := file.Config.DeepCopy()
		config.Hostname, config.Image = "", "" // The classic builder's container and parent.
		maps.DeleteFunc(config.Labels, func(key, _ string) bool { return slices.Contains(versionLabels, key) })
		return reflect.ValueOf(*config)
	}
	isEmpty := func(v reflect.Value) bool {
		return v.IsZero() || (v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.Len() == 0
	}
	olds, news := settings(a), settings(b)
	for i := range olds.NumField() {
		before, after := olds.Field(i), news.Field(i)
		if (!isEmpty(before) || !isEmpty(after)) && !reflect.DeepEqual(before.Interface(), after.Interface()) {
			return olds.Type().Field(i).Name
		}
	}
	return ""
}
