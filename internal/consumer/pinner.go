package consumer

import (
	"cmp"
	"fmt"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
)

// pinner pins one file, a component at a time.
type pinner struct {
	Options
	Result
	matrix matrix.Matrix
	// component is the one being pinned.
	component matrix.Component
	// found is set once the file is seen to name any component.
	found bool
	// tags collects each component's first tag. It is nil unless the file is only being read.
	tags map[string]string
}

func (p *pinner) onlyReads() bool { return p.tags != nil }

func (p *pinner) pinFile() error {
	pin := p.pinYAML
	if len(p.Patterns) > 0 {
		pin = p.pinPlainText
	}
	if err := pin(); err != nil {
		return err
	}
	if !p.found {
		return fmt.Errorf("%w: check the components' image and configKey, or give a pattern", ErrNoReference)
	}
	return nil
}

// next returns the tag and the digest to write in place of a reference to the component, and records the change.
// It returns false if the reference is to stay. With renamed, the reference has a former name, so it cannot stay.
func (p *pinner) next(current imageref.Ref, renamed bool, defaultPin matrix.Pin) (imageref.Ref, bool) {
	c := p.component
	p.found = true
	if p.onlyReads() {
		p.tags[c.Name] = cmp.Or(p.tags[c.Name], current.Tag)
		return current, false
	}
	want := imageref.Ref{Tag: c.WrittenTag()}
	if p.writesDigest(defaultPin) {
		want.Digest = c.Digest
	}
	changesForm := (current.Digest == "") != (want.Digest == "")
	converts := p.Convert && changesForm
	if IsCurrent(current, c) && !renamed && !converts {
		return current, false
	}
	p.Changes = append(p.Changes, Change{Component: c.Name, From: digestOrTag(current), To: digestOrTag(want)})
	return want, true
}

// writesDigest reports whether the component is written by digest. The default is that of the file's format.
func (p *pinner) writesDigest(defaultPin matrix.Pin) bool {
	c := p.component
	if c.PinTag != "" && !p.Convert {
		// Pods already run it by that tag, and going to its digest would restart them.
		return false
	}
	return c.Digest != "" && c.ByDigest(cmp.Or(p.Pin, defaultPin))
}

// digestOrTag returns the part of a reference that decides what runs.
func digestOrTag(r imageref.Ref) string { return cmp.Or(r.Digest, r.Tag) }
