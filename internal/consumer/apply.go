package consumer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// settled is a reference with what has been decided for it.
type settled struct {
	*reference
	decision
	edits *edits
}

// claim is the text that one reference needs a word to have. Through aliases, a word can be part of several.
type claim struct {
	word *word
	text string
	// by is nil for another's image.
	by *settled
}

// apply makes the edits of the references that are to be edited. One that cannot be made becomes unresolved.
func (f *finder) apply(all []*settled) {
	claims := map[place][]claim{}
	for _, s := range all {
		if s.outcome == Edited {
			var err error
			if s.edits, err = s.editsFor(s.want); err != nil {
				s.decision = refuse(err.Error())
			}
		}
		for _, c := range s.claims() {
			claims[c.word.place()] = append(claims[c.word.place()], c)
		}
	}
	for at, w := range f.foreign {
		claims[at] = append(claims[at], claim{word: w, text: w.text})
	}
	written := map[place]bool{}
	for _, s := range all {
		if s.outcome != Edited {
			continue
		}
		if err := s.apply(claims, written); err != nil {
			s.decision = refuse(s.explain(err))
		}
	}
}

// claims returns what a reference needs of each of its words: a new text, or the one that it has.
func (s *settled) claims() (claims []claim) {
	if s.outcome == Edited {
		for _, r := range s.edits.replacements {
			claims = append(claims, claim{word: r.word, text: r.text, by: s})
		}
	}
	if s.isGuess && s.outcome != Edited {
		return nil
	}
	for _, w := range []*word{s.name, s.registry, s.version, s.digest} {
		if w != nil && !slices.ContainsFunc(claims, func(c claim) bool { return c.word.place() == w.place() }) {
			claims = append(claims, claim{word: w, text: w.text, by: s})
		}
	}
	return claims
}

func (s *settled) apply(claims map[place][]claim, written map[place]bool) error {
	changes := slices.DeleteFunc(slices.Clone(s.edits.replacements), func(r replacement) bool {
		return r.text == r.word.text
	})
	for _, r := range changes {
		// The first to write a word has looked at all the claims on it.
		if written[r.word.place()] {
			continue
		}
		if err := s.check(r, claims[r.word.place()]); err != nil {
			return err
		}
	}
	for _, change := range s.edits.keys {
		if err := change(); err != nil {
			return err
		}
	}
	if len(s.edits.added) > 0 {
		if err := s.group.mapping.Add(s.edits.added...); err != nil {
			return err
		}
	}
	for _, r := range changes {
		if !written[r.word.place()] {
			written[r.word.place()] = true
			r.word.in.Replace(r.word.span().start, r.word.span().end, r.text)
		}
	}
	return nil
}

// check refuses a replacement that would also change something else.
func (s *settled) check(r replacement, claims []claim) error {
	w := r.word
	errorf := func(format string, args ...any) error {
		return &yamledit.Error{Line: w.line(), Message: fmt.Sprintf(format, args...)}
	}
	if !w.isLiteral() {
		return errorf(templateProblem)
	}
	var uses []*yamledit.Value
	for _, c := range claims {
		if c.text != r.text {
			other := c.word
			if c.by != nil {
				other = cmp.Or(c.by.name, other)
			}
			return errorf("this value is shared with line %d, which must not change with it: give each its own",
				other.line())
		}
		uses = append(uses, c.word.value)
	}
	// The aliases of a whole reference all stand for its image.
	if w.value == nil || s.form == inline && s.version != nil || s.form == nameless && s.tag == nil {
		return nil
	}
	isInherited := s.name != nil && w.value.IsAlias() && !w.value.IsBeside(s.name.value)
	if line := w.value.OtherAlias(uses, isInherited); line != 0 {
		return errorf("line %d has an alias of this value that is not this image's: write one of the two out", line)
	}
	return nil
}

// explain names the line of a failed edit, if it is not the reference's own.
func (s *settled) explain(err error) string {
	if located, ok := errors.AsType[*yamledit.Error](err); ok && located.Line == s.line() {
		return located.Message
	}
	return err.Error()
}
