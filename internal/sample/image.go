// Package sample makes small real images, and a registry for them, for the demo and the tests.
package sample

import (
	"context"
	"io"
	"log"
	"net/http"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Registry returns a registry that keeps its images in memory.
func Registry() http.Handler {
	return registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithReferrersSupport(true))
}

// Image describes an image for two platforms.
type Image struct {
	// Layers hold files by path, the bottom layer first.
	Layers []map[string]string
	// Revision is the commit that its label names.
	Revision string
}

var platforms = []string{"linux/amd64", "linux/arm64"}

// Push builds the image and returns its digest. As with a real build, no two have the same digest.
func (i Image) Push(ctx context.Context, reference string, options ...remote.Option) (string, error) {
	parsed, err := name.ParseReference(reference)
	if err != nil {
		return "", err
	}
	var index v1.ImageIndex = empty.Index
	for _, platform := range platforms {
		config := i.config(platform)
		image, err := i.build(config)
		if err != nil {
			return "", err
		}
		entry := mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: config.Platform()}}
		index = mutate.AppendManifests(index, entry)
	}
	options = append(options, remote.WithContext(ctx))
	if err := remote.WriteIndex(parsed, index, options...); err != nil {
		return "", err
	}
	digest, err := index.Digest()
	return digest.String(), err
}

func (i Image) config(platform string) *v1.ConfigFile {
	system, architecture, _ := strings.Cut(platform, "/")
	return &v1.ConfigFile{
		OS:           system,
		Architecture: architecture,
		Created:      v1.Time{Time: time.Now()},
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/app"},
			Labels:     map[string]string{"org.opencontainers.image.revision": i.Revision},
		},
	}
}

func (i Image) build(config *v1.ConfigFile) (v1.Image, error) {
	var layers []v1.Layer
	for _, files := range i.Layers {
		contents := map[string][]byte{}
		for path, text := range files {
			contents[path] = []byte(text)
		}
		layer, err := crane.Layer(contents)
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	image, err := mutate.ConfigFile(empty.Image, config)
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layers...)
}
