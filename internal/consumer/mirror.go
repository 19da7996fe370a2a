package consumer

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
)

// LookUp asks a registry for the digest of a reference. It returns "" if there is no such image.
type LookUp func(c matrix.Component, reference imageref.Ref) (digest string, err error)

// Asking returns a LookUp that asks for each reference once, and does not wait twice for a registry that is down.
func Asking(ctx context.Context, digest func(context.Context, imageref.Ref) (string, error)) LookUp {
	type answer struct {
		digest string
		err    error
	}
	answers := map[imageref.Ref]answer{}
	isDown := map[string]bool{}
	return func(_ matrix.Component, reference imageref.Ref) (string, error) {
		a, known := answers[reference]
		host, _ := imageref.HostAndPath(reference.Name)
		switch {
		case known:
		case isDown[host]:
			a.err = errors.New("the registry cannot be reached")
		default:
			a.digest, a.err = digest(ctx, reference)
			isDown[host] = fault.KindOf(a.err) == fault.Unavailable
		}
		answers[reference] = a
		return a.digest, a.err
	}
}

// copied is a component's image under a name that is not its own.
type copied struct {
	match
	reference imageref.Ref
}

// copiedAs returns nil if a reference is to the component's own registry, which the release has written to.
func (r *reference) copiedAs(ref imageref.Ref) *copied {
	if r.relation == ownName || ref.Name != r.Name {
		return nil
	}
	if ref.Digest != "" {
		ref.Tag = ""
	}
	return &copied{match: r.match, reference: ref}
}

// confirm returns why the copy cannot be pulled or, with isFatal unset, what is in doubt about it.
func (c *copied) confirm(lookUp LookUp) (problem string, isFatal bool) {
	name := c.reference.Name
	if strings.Contains(name, variableMark) {
		return "its registry is a variable, so nobody could be asked whether it has the image", false
	}
	name = imageref.Repository(name)
	digest, err := lookUp(c.component, c.reference)
	// A copy that is made by pull and push gets another digest. The team vouches for it, or pods run it already.
	isVouchedFor := c.relation == declaredMirror || c.reference.Tag == c.component.PinTag || c.component.Digest == ""
	cure := "copy the image there first"
	if c.relation == upstreamName {
		cure = "write " + c.component.Image
	} else if c.relation != declaredMirror {
		cure += fmt.Sprintf(" or, if that is no mirror, write %s or name it as the component's upstream", c.component.Image)
	}
	switch {
	case err != nil:
		return fmt.Sprintf("%s could not be asked whether it has the image: %v", name, err), false
	case digest == "":
		return fmt.Sprintf("%s does not have %s: %s", name, digestOrTag(c.reference), cure), true
	case c.reference.Digest == "" && digest != c.component.Digest && !isVouchedFor:
		return fmt.Sprintf("%s has another image as %s: %s", name, c.reference.Tag, cure), true
	case digest != c.component.Digest && c.relation == upstreamName:
		return fmt.Sprintf("its %s is another build than the release's, and stays until the component changes",
			c.reference.Tag), false
	case c.reference.Digest == "" && c.component.Digest != "" && digest != c.component.Digest:
		return fmt.Sprintf("%s has %s as %s, and the release has %s: copy it again, unless that is one platform of it",
			name, digest, c.reference.Tag, c.component.Digest), false
	}
	return "", false
}

// confirmCopies asks each mirror for what the file will pull from it.
func confirmCopies(mentions []Mention, lookUp LookUp) {
	for i := range mentions {
		m := &mentions[i]
		if m.copied == nil || lookUp == nil {
			continue
		}
		problem, isFatal := m.copied.confirm(lookUp)
		switch {
		case problem == "":
		case isFatal:
			m.Outcome = Unresolved
			m.Note = problem
		default:
			m.Note = strings.TrimPrefix(m.Note+"; "+problem, "; ")
		}
	}
}

// CheckCopy asks the registry of a reference that is to be written, unless that is the component's own.
// It returns why it cannot be pulled or, with isFatal unset, what is in doubt about it.
func CheckCopy(c matrix.Component, text string, lookUp LookUp) (problem string, isFatal bool) {
	r := inlineReference(c, text)
	if copied := r.copiedAs(r.Ref); copied != nil {
		return copied.confirm(lookUp)
	}
	return "", false
}
