package consumer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// edits is how one reference is rewritten.
type edits struct {
	replacements []replacement
	// added are new entries of its mapping, and keys rename, remove and annotate those that it has.
	added []yamledit.Entry
	keys  []func() error
}

type replacement struct {
	word *word
	text string
}

func (e *edits) replace(w *word, text string) {
	e.replacements = append(e.replacements, replacement{w, text})
}

func (e *edits) add(entry yamledit.Entry) { e.added = append(e.added, entry) }

func (e *edits) changeKeys(change func() error) { e.keys = append(e.keys, change) }

// editsFor returns how a reference comes to say what is wanted. For inline, that must be spelt as it is to read.
func (r *reference) editsFor(want imageref.Ref) (*edits, error) {
	e := &edits{}
	if r.form == inline && r.version == nil {
		e.replace(r.name, want.String())
		return e, nil
	}
	if err := r.writeName(e, want.Name); err != nil {
		return nil, err
	}
	hasBoth := r.Tag != "" && r.Digest != ""
	switch {
	case r.form == inline:
		e.replace(r.version, imageref.Ref{Tag: want.Tag, Digest: want.Digest}.String())
	case r.swapsKeys() && !r.hasDigestInTag() && (r.form != kustomized || !hasBoth || want.Digest == ""):
		r.writeEitherKey(e, want)
	default:
		return e, r.writeFields(e, want)
	}
	return e, nil
}

func (r *reference) writeName(e *edits, name string) error {
	mapping := r.group.mapping
	switch {
	case r.name == nil && r.form == controllerSetting && mapping.Get("name") == nil:
		// The controller's default name may be upstream's, which lacks the digest.
		e.add(yamledit.Entry{Key: "name", Text: cmp.Or(name, r.component.Image)})
	case r.name == nil && r.form == controllerSetting:
		e.changeKeys(func() error { return mapping.Get("name").Set(cmp.Or(name, r.component.Image)) })
	case name == r.Name:
	case r.form == kustomized && r.group.field("newName") == nil:
		e.add(yamledit.Entry{Key: "newName", Text: name})
	case r.form == kustomized:
		e.replace(r.group.field("newName"), name)
	case r.isComposed || r.name == nil:
		return fmt.Errorf("the image is %s, and its name here is in several parts: change it yourself first", name)
	case r.registry != nil:
		host, path := imageref.HostAndPath(name)
		e.replace(r.registry, host)
		e.replace(r.name, path)
	default:
		e.replace(r.name, name)
	}
	return nil
}

// writeFields writes to the keys that the file has, and adds only a tag's.
func (r *reference) writeFields(e *edits, want imageref.Ref) error {
	digest := want.Digest
	if r.hasBareDigest() {
		digest = strings.TrimPrefix(digest, digestPrefix)
	}
	switch {
	case r.hasDigestInTag() && r.tag != nil:
		e.replace(r.version, imageref.Ref{Tag: want.Tag, Digest: digest}.TagWithDigest())
		return nil
	case r.hasDigestInTag() && digest == "":
		return errors.New("only a digest can stand here: leave out --pin tag")
	case r.digest != nil:
		e.replace(r.digest, digest)
		digest = ""
	}
	tag := imageref.Ref{Tag: cmp.Or(want.Tag, r.component.WrittenTag()), Digest: digest}.TagWithDigest()
	if r.lacksV {
		tag = strings.TrimPrefix(tag, "v")
	}
	switch {
	case r.tag != nil && !r.tag.isLiteral() && r.digest != nil && want.Digest != "":
		// The digest decides, whatever fills the tag in.
	case r.tag != nil:
		e.replace(r.tag, tag)
		r.writeComment(e, r.tag, want)
	case r.digest != nil && want.Digest != "":
	case r.group.mapping == nil:
		return errors.New("it has no place for a tag: write one")
	default:
		e.add(yamledit.Entry{Key: "tag", Text: tag})
	}
	return nil
}

// writeEitherKey writes a tag's key or a digest's, never both:
// the ModelMesh controller has code that drops a digest whose tag is not its default.
func (r *reference) writeEitherKey(e *edits, want imageref.Ref) {
	entry := yamledit.Entry{Key: "tag", Text: want.Tag}
	if r.form == kustomized {
		entry.Key = "newTag"
	}
	field, unwanted := r.tag, r.digest
	if want.Digest != "" {
		entry = yamledit.Entry{Key: "digest", Text: want.Digest}
		field, unwanted = r.digest, r.tag
	}
	switch {
	case field == nil && unwanted == nil:
		entry.Comment = r.comment(nil, want)
		e.add(entry)
		return
	case field == nil:
		// Renaming the unwanted key keeps its place in the file.
		e.changeKeys(func() error { return unwanted.value.Rekey(entry.Key, entry.Text) })
		field = unwanted
	case unwanted != nil:
		e.changeKeys(unwanted.value.Remove)
		fallthrough
	default:
		e.replace(field, entry.Text)
	}
	r.writeComment(e, field, want)
}

// comment returns the digest that stands beside a tag: in the controller's settings, and wherever one stood before.
func (r *reference) comment(field *word, want imageref.Ref) string {
	hadOne := field != nil && field.value.HasNote(matrix.DigestPattern)
	if want.Digest == "" && (hadOne || r.form == controllerSetting) {
		return r.component.Digest
	}
	return ""
}

func (r *reference) writeComment(e *edits, field *word, want imageref.Ref) {
	if field.value.Key() == nil || field.value.IsAlias() || field.text == "" {
		return
	}
	e.changeKeys(func() error {
		field.value.Note(matrix.DigestPattern, r.comment(field, want))
		return nil
	})
}
