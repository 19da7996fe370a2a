package registry

import (
	"errors"
	"maps"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// layer is a layer and the digest of its content.
type layer struct {
	v1.Layer
	id v1.Hash
}

// stack returns an image's layers, the top one first.
func (i platformImage) stack() ([]layer, error) {
	layers, err := i.Layers()
	if err != nil {
		return nil, err
	}
	if len(layers) != len(i.config.RootFS.DiffIDs) {
		return nil, errors.New("the image's manifest and configuration list different layers")
	}
	var stack []layer
	for at, l := range slices.Backward(layers) {
		stack = append(stack, layer{Layer: l, id: i.config.RootFS.DiffIDs[at]})
	}
	return stack, nil
}

// compareFiles returns the first difference between the files of two images, and reads as few layers as it can.
//
// It goes down both stacks, one run of unshared layers at a time. Where two runs have the same effect, the shared
// layer below them need not be read. Where they do not, the shared layers may still cover the difference or make up
// for it, so the images are compared in full.
func compareFiles(older, newer platformImage, stamps []string) (*Difference, error) {
	olds, err := older.stack()
	if err != nil {
		return nil, err
	}
	news, err := newer.stack()
	if err != nil {
		return nil, err
	}
	oldRest, newRest := olds, news
	atTop := true
	for len(oldRest) > 0 || len(newRest) > 0 {
		i, j := firstShared(oldRest, newRest)
		before, after := newView(stamps), newView(stamps)
		difference, err := descend(before, after, oldRest[:i], newRest[:j])
		if err != nil {
			return nil, err
		}
		if difference == nil && before.equal(after) {
			oldRest, newRest = below(oldRest, i), below(newRest, j)
			atTop = false
			continue
		}
		if !atTop {
			// The views lack the layers above, so they have to start again.
			return compareRest(newView(stamps), newView(stamps), olds, news)
		}
		if difference != nil {
			return difference, nil // No layer is above it, so none can cover it.
		}
		return compareRest(before, after, oldRest[i:], newRest[j:])
	}
	return nil, nil
}

// below returns the layers under the one at an index, which may be the end of the stack.
func below(stack []layer, index int) []layer { return stack[min(index+1, len(stack)):] }

// firstShared returns where the highest common layer is in each stack, or their ends.
func firstShared(olds, news []layer) (i, j int) {
	for i, old := range olds {
		if j := slices.IndexFunc(news, func(l layer) bool { return l.id == old.id }); j >= 0 {
			return i, j
		}
	}
	return len(olds), len(news)
}

// compareRest completes both views, and compares them whole.
func compareRest(before, after *view, olds, news []layer) (*Difference, error) {
	if difference, err := descend(before, after, olds, news); difference != nil || err != nil {
		return difference, err
	}
	for _, name := range slices.Sorted(maps.Keys(after.nodes)) {
		old, existed := before.nodes[name]
		if !existed {
			return &Difference{Path: name, What: "is new", Change: Added}, nil
		}
		if what := after.nodes[name].differenceFrom(old); what != "" {
			return &Difference{Path: name, What: what}, nil
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before.nodes)) {
		if _, ok := after.nodes[name]; !ok {
			return &Difference{Path: name, What: "is gone", Change: Deleted}, nil
		}
	}
	return nil, nil
}

// descend reads a layer of each stack in turn, and stops at the first file that both hold differently.
func descend(before, after *view, olds, news []layer) (*Difference, error) {
	for depth := range max(len(olds), len(news)) {
		if depth < len(olds) {
			if _, err := before.add(olds[depth], newView(nil)); err != nil {
				return nil, err
			}
		}
		if depth < len(news) {
			if difference, err := after.add(news[depth], before); difference != nil || err != nil {
				return difference, err
			}
		}
	}
	return nil, nil
}
