package registry

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const (
	whiteoutPrefix = ".wh."
	opaqueWhiteout = ".wh..wh..opq"
	// maxFiles bounds the memory of a comparison.
	maxFiles = 2_000_000
)

// view is a file system built from the top layer down. The first layer to
// mention a path decides it, so a file is final as soon as it is read.
type view struct {
	stamps []string
	nodes  map[string]node
	// hidden holds what lower layers cannot supply: a path, or with a final "/", a folder's children.
	hidden map[string]bool
}

func newView(stamps []string) *view {
	return &view{stamps: stamps, nodes: map[string]node{}, hidden: map[string]bool{}}
}

func (v *view) equal(other *view) bool {
	return maps.Equal(v.nodes, other.nodes) && maps.Equal(v.hidden, other.hidden)
}

func (v *view) isHidden(name string) bool {
	for ; name != "/"; name = path.Dir(name) {
		if v.hidden[name] || v.hidden[path.Dir(name)+"/"] {
			return true
		}
	}
	return false
}

// add reads the next layer down. It stops at the first file that other holds differently.
func (v *view) add(layer v1.Layer, other *view) (*Difference, error) {
	stream, err := layer.Uncompressed()
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	// A layer's whiteouts hide only what is below it, so its entries are kept apart until it has been read.
	own := map[string]node{}
	hides := map[string]bool{}
	archive := tar.NewReader(stream)
	for len(own)+len(v.nodes)+len(hides) < maxFiles {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			v.merge(own, hides)
			// Reading to the end makes the stream check its digest.
			_, err := io.Copy(io.Discard, stream)
			return nil, err
		}
		if err != nil {
			return nil, err
		}
		name := path.Join("/", header.Name)
		if hidden, ok := whiteoutTarget(name); ok {
			hides[hidden] = true
			continue
		}
		ours, err := readNode(header, archive, own, v.stamps)
		if err != nil {
			return nil, err
		}
		own[name] = ours
		if theirs, ok := other.nodes[name]; ok && v.isUndecided(name) && ours != theirs {
			return &Difference{Path: name, What: ours.differenceFrom(theirs)}, nil
		}
	}
	return nil, fmt.Errorf("the image has more than %d files", maxFiles)
}

// whiteoutTarget returns what an entry removes from the layers below, as a key of view.hidden, if it is a whiteout.
func whiteoutTarget(name string) (string, bool) {
	dir := path.Dir(name)
	base := path.Base(name)
	if base == opaqueWhiteout {
		return dir + "/", true
	}
	if removed, ok := strings.CutPrefix(base, whiteoutPrefix); ok {
		return path.Join(dir, removed), true
	}
	return "", false
}

// isUndecided reports whether no higher layer has decided a path.
func (v *view) isUndecided(name string) bool {
	_, decided := v.nodes[name]
	return !decided && name != "/" && !v.isHidden(name)
}

// merge puts a layer that has been read under those in the view.
func (v *view) merge(own map[string]node, hides map[string]bool) {
	for name, n := range own {
		if v.isUndecided(name) {
			v.nodes[name] = n
		}
		if n.kind != tar.TypeDir {
			hides[name+"/"] = true // A file replaces a lower folder of its name, with all that is in it.
		}
	}
	maps.Copy(v.hidden, hides)
}
