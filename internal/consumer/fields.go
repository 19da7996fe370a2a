package consumer

import (
	"cmp"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// readFields returns the reference in a tag field and a digest field. Either may be nil.
func readFields(tag, digest *yamledit.Value) imageref.Ref {
	ref := imageref.SplitTag(tag.Text())
	ref.Digest = cmp.Or(digest.Text(), ref.Digest)
	return ref
}

// setFields writes a reference as either a tag key or a digest key, never both:
// the ModelMesh controller has code that drops a digest whose tag is not its default.
// The comment goes beside a tag.
func (p *pinner) setFields(image *yamledit.Value, tagKey string, want imageref.Ref, comment string) error {
	if err := image.Editable(); err != nil {
		return err
	}
	entry := yamledit.Entry{Key: tagKey, Text: want.Tag, Comment: comment}
	unwanted := image.Get("digest")
	if want.Digest != "" {
		entry = yamledit.Entry{Key: "digest", Text: want.Digest}
		unwanted = image.Get(tagKey)
	}
	field := image.Get(entry.Key)
	if field == nil && unwanted == nil {
		return image.Add(entry)
	}
	if field == nil {
		// Renaming the unwanted field keeps its place in the file.
		if err := unwanted.Rekey(entry.Key, entry.Text); err != nil {
			return err
		}
		p.setDigestComment(unwanted, want, entry.Comment)
		return nil
	}
	if unwanted != nil {
		if err := unwanted.Remove(); err != nil {
			return err
		}
	}
	if err := field.Set(entry.Text); err != nil {
		return err
	}
	p.setDigestComment(field, want, entry.Comment)
	return nil
}

// setDigestComment writes the comment beside a field. A tag that had a digest beside it gets the new digest.
func (p *pinner) setDigestComment(field *yamledit.Value, want imageref.Ref, comment string) {
	if want.Digest == "" && field.HasNote(matrix.DigestPattern) {
		comment = p.component.Digest
	}
	field.Note(matrix.DigestPattern, comment)
}
