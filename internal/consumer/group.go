package consumer

import (
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// group is words that stand together, and so may be the parts of one reference:
// the entries of a mapping, the items of a list, or a run of assignments in text.
type group struct {
	words  []*word
	byStem map[string][]*word
	// mapping is nil unless the group is one.
	mapping *yamledit.Value
	// key is the one that the group stands under, in outer.
	key   key
	outer *group
	// inner are the groups under its keys that have words.
	inner map[string]*group
	// isRoot is set for a whole document.
	isRoot bool
	// isUnexplained is set for the words of a YAML text that are in none of its values.
	isUnexplained bool
	// kind is that of the Kubernetes object that it is in.
	kind string
	// left is why nothing in it is to be edited, or "".
	left string
}

func (g *group) child(k key) *group { return &group{key: k, outer: g, kind: g.kind, left: g.left} }

func (g *group) add(w *word) {
	g.words = append(g.words, w)
	if w.key.role == noRole {
		return
	}
	if g.byStem == nil {
		g.byStem = map[string][]*word{}
	}
	g.byStem[w.key.stem] = append(g.byStem[w.key.stem], w)
}

// register makes a group findable from those around it.
func (g *group) register() {
	for ; g.outer != nil && !g.isRoot; g = g.outer {
		if g.outer.inner == nil {
			g.outer.inner = map[string]*group{}
		}
		g.outer.inner[strings.ToLower(g.key.text)] = g
	}
}

// find returns the word with a stem and the first of some roles that any has. One with text wins over an empty one.
// The group may be nil.
func (g *group) find(stem string, roles ...role) (found *word) {
	if g == nil {
		return nil
	}
	for _, wanted := range roles {
		for _, w := range g.byStem[stem] {
			if w.key.role == wanted && (found == nil || found.text == "" && w.text != "") {
				found = w
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// findGlobalRegistry returns a chart's global.imageRegistry, which by Bitnami's convention overrides an image's own.
func (g *group) findGlobalRegistry() *word {
	_, root := g.path()
	if registry := root.inner["global"].find("", registryRole); registry.read() != "" && registry.key.saysImage {
		return registry
	}
	return nil
}

// findAround returns the nearest word with a role that a chart could apply to all the images under it.
func (g *group) findAround(wanted role) *word {
	for ; g != nil; g = g.outer {
		candidates := []*word{g.find("", wanted), g.find("global", wanted)}
		if global := g.inner["global"]; global != nil {
			candidates = append(candidates, global.find("", wanted), global.inner["image"].find("", wanted))
		}
		if at := slices.IndexFunc(candidates, func(w *word) bool { return w.read() != "" }); at >= 0 {
			return candidates[at]
		}
		if g.isRoot {
			break
		}
	}
	return nil
}

// repeats reports whether the group has a word's key already, which in a text means that another image has begun.
func (g *group) repeats(w *word) bool {
	return slices.ContainsFunc(g.byStem[w.key.stem], func(other *word) bool { return other.key == w.key })
}

// path returns the keys that lead to the group from its document's root, joined by dots, and that root.
func (g *group) path() (string, *group) {
	var keys []string
	for ; !g.isRoot && g.outer != nil; g = g.outer {
		keys = append(keys, g.key.text)
	}
	slices.Reverse(keys)
	return strings.Join(keys, "."), g
}

// subject returns what the nearest key says that a word of the group is about.
func (g *group) subject(w *word) string {
	subject := w.key.subject
	for ; subject == "" && g != nil; g = g.outer {
		subject = g.key.subject
	}
	return subject
}
