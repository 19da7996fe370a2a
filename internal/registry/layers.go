package registry

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const (
	whiteoutPrefix = ".wh."
	opaqueWhiteout = ".wh..wh..opq"
	// maxFiles bounds the memory of a comparison.
	maxFiles = 2_000_000
)

// node is what a path holds, without its times.
type node struct {
	kind     byte
	mode     int64
	uid, gid int
	link     string
	device   [2]int64
	xattrs   string
	content  [sha256.Size]byte
}

func (n node) differenceFrom(other node) string {
	switch {
	case n == other:
		return ""
	case n.kind != other.kind || n.device != other.device:
		return "is another kind of file"
	case n.link != other.link:
		return "links elsewhere"
	case n.content != other.content:
		return "has other content"
	case n.mode != other.mode:
		return fmt.Sprintf("has mode %04o, not %04o", n.mode, other.mode)
	case n.xattrs != other.xattrs:
		return "has other extended attributes"
	}
	return "has another owner"
}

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
	own, hides := map[string]node{}, map[string]bool{}
	archive := tar.NewReader(stream)
	for len(own)+len(v.nodes)+len(hides) < maxFiles {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			v.settle(own, hides)
			// Reading to the end makes the stream check its digest.
			_, err := io.Copy(io.Discard, stream)
			return nil, err
		}
		if err != nil {
			return nil, err
		}
		name := path.Join("/", header.Name)
		if removed, ok := strings.CutPrefix(path.Base(name), whiteoutPrefix); ok {
			if path.Base(name) == opaqueWhiteout {
				hides[path.Dir(name)+"/"] = true
			} else {
				hides[path.Join(path.Dir(name), removed)] = true
			}
			continue
		}
		if own[name], err = v.read(name, header, archive, own); err != nil {
			return nil, err
		}
		if theirs, ok := other.nodes[name]; ok && v.isOpen(name) && own[name] != theirs {
			return &Difference{Path: name, What: own[name].differenceFrom(theirs)}, nil
		}
	}
	return nil, fmt.Errorf("the image has more than %d files", maxFiles)
}

// isOpen reports whether no higher layer has decided a path.
func (v *view) isOpen(name string) bool {
	_, decided := v.nodes[name]
	return !decided && name != "/" && !v.isHidden(name)
}

func (v *view) settle(own map[string]node, hides map[string]bool) {
	for name, n := range own {
		if v.isOpen(name) {
			v.nodes[name] = n
		}
		if n.kind != tar.TypeDir {
			hides[name+"/"] = true
		}
	}
	maps.Copy(v.hidden, hides)
}

func (v *view) read(name string, header *tar.Header, content io.Reader, layer map[string]node) (node, error) {
	if header.Typeflag == tar.TypeLink {
		// A hard link is its target under another name; which of the two the archive lists first is chance.
		if target, ok := layer[path.Join("/", header.Linkname)]; ok {
			return target, nil
		}
		return node{}, fmt.Errorf("%s is a hard link into another layer", name)
	}
	n := node{
		kind: header.Typeflag, mode: header.Mode & 0o7777, uid: header.Uid, gid: header.Gid,
		link: header.Linkname, device: [2]int64{header.Devmajor, header.Devminor},
	}
	for _, key := range slices.Sorted(maps.Keys(header.PAXRecords)) {
		if strings.Contains(key, ".xattr.") || strings.HasPrefix(key, "SCHILY.acl.") {
			n.xattrs += fmt.Sprintf("%q=%q", key, header.PAXRecords[key])
		}
	}
	if slices.ContainsFunc(v.stamps, func(stamp string) bool { return doublestar.MatchUnvalidated(path.Join("/", stamp), name) }) {
		return n, nil
	}
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	hash.Sum(n.content[:0])
	return n, err
}
