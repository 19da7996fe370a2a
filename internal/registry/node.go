package registry

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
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

// differenceFrom describes how the node differs from an older one, or returns "".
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

// readNode reads an entry of a layer. Earlier has the entries before it. The content of a stamp is left out.
func readNode(header *tar.Header, content io.Reader, earlier map[string]node, stamps []string) (node, error) {
	name := path.Join("/", header.Name)
	if header.Typeflag == tar.TypeLink {
		// Which name of a hard-linked file the archive lists first is chance, so each counts as the file itself.
		if target, ok := earlier[path.Join("/", header.Linkname)]; ok {
			return target, nil
		}
		return node{}, fmt.Errorf("%s is a hard link into another layer", name)
	}
	n := node{
		kind:   header.Typeflag,
		mode:   header.Mode & 0o7777,
		uid:    header.Uid,
		gid:    header.Gid,
		link:   header.Linkname,
		device: [2]int64{header.Devmajor, header.Devminor},
		xattrs: extendedAttributes(header),
	}
	if isStamp(name, stamps) {
		return n, nil
	}
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	hash.Sum(n.content[:0])
	return n, err
}

// extendedAttributes returns an entry's extended attributes and ACLs as one text, so that nodes compare with ==.
func extendedAttributes(header *tar.Header) (text string) {
	for _, key := range slices.Sorted(maps.Keys(header.PAXRecords)) {
		if strings.Contains(key, ".xattr.") || strings.HasPrefix(key, "SCHILY.acl.") {
			text += fmt.Sprintf("%q=%q", key, header.PAXRecords[key])
		}
	}
	return text
}

func isStamp(name string, stamps []string) bool {
	return slices.ContainsFunc(stamps, func(stamp string) bool {
		return doublestar.MatchUnvalidated(path.Join("/", stamp), name)
	})
}
