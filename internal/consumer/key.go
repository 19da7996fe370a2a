package consumer

import (
	"regexp"
	"slices"
	"strings"
)

// role is the part of an image reference that a key holds. If a key's words suggest several, the highest wins.
type role int

const (
	noRole role = iota
	// nameRole is "name", which is too common to mean an image by itself.
	nameRole
	namespaceRole
	imageRole
	repositoryRole
	registryRole
	// versionRole may as well be a chart's or an API's.
	versionRole
	tagRole
	// shaRole is a digest that charts take with its prefix or without it.
	shaRole
	digestRole
)

var roleByWord = map[string]role{
	"name":      nameRole,
	"namespace": namespaceRole, "org": namespaceRole, "organization": namespaceRole, "project": namespaceRole,
	"prefix": namespaceRole,
	"image":  imageRole, "img": imageRole,
	"repository": repositoryRole, "repo": repositoryRole,
	"registry": registryRole, "hub": registryRole,
	"version": versionRole,
	"tag":     tagRole,
	"sha":     shaRole, "sha256": shaRole, "shasum": shaRole, "hash": shaRole,
	"digest": digestRole,
}

// fillerWords say nothing of which image a key is about.
var fillerWords = []string{
	"default", "new", "docker", "container", "related", "override", "url", "uri", "ref", "images", "tags", "versions",
}

// key is a name under which a value stands: that of a mapping's entry, a variable or a flag.
type key struct {
	text string
	role role
	// stem is the rest of its words. Keys with one stem are about one image, as jobImage and jobTag are.
	stem string
	// subject is the stem of the last part of a dotted path that has one.
	subject string
	// saysImage is set if one of its words is "image".
	saysImage bool
}

var (
	keyWord = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)
	// acronymEnd matches where GPUImage parts.
	acronymEnd = regexp.MustCompile(`([A-Z])([A-Z][a-z])`)
)

func parseKey(text string) key {
	k := key{text: text}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '.' || r == '/' }) {
		var stem string
		for _, word := range keyWord.FindAllString(acronymEnd.ReplaceAllString(part, "$1 $2"), -1) {
			word = strings.ToLower(word)
			role, hasRole := roleByWord[word]
			k.role = max(k.role, role)
			k.saysImage = k.saysImage || role == imageRole
			if !hasRole && !slices.Contains(fillerWords, word) {
				stem += word
			}
		}
		if stem != "" {
			k.stem += stem
			k.subject = stem
		}
	}
	return k
}

func (k key) holdsVersion() bool { return k.role >= versionRole }
func (k key) holdsDigest() bool  { return k.role >= shaRole }
func (k key) holdsImage() bool   { return k.role == imageRole || k.role == repositoryRole }
