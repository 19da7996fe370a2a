package consumer

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// onlyWord returns the word that a scalar consists of, which may be empty; or nil.
func (r *reader) onlyWord(v *yamledit.Value, k key) *word {
	if !v.IsScalar() {
		return nil
	}
	text := v.Text()
	w := &word{value: v, key: k}
	count := 0
	splitWords(text, span{0, len(text)}, func(bytes []byte, spans []span, whole span) {
		count++
		if count == 1 && strings.Trim(text[:whole.start]+text[whole.end:], " \t\r\n:/") == "" {
			w.text = string(bytes)
			w.spans = slices.Clone(spans)
		}
	})
	if text != "" && (count != 1 || w.text == "") {
		return nil
	}
	w.in = v.Content()
	if r.isTrace(w.text) {
		r.see(w)
	}
	return w
}

var (
	// assigns matches what stands between a name and its value in the usual languages, quotes and all.
	assigns = regexp.MustCompile(`^[\\"']*[ \t]*(?:[?:+]?=|:|=>)[ \t]*[\\"']*$`)
	// followsFlag matches what stands between a flag and its value, on a command line or in a JSON list.
	followsFlag = regexp.MustCompile(`^["']?,?[ \t]+["']?$`)
	// newBlock matches what ends a block of assignments: a brace, a section's heading, or another document.
	newBlock = regexp.MustCompile(`(?m)\{\s*$|^\s*\}|\n\[|\n---`)
)

// maxBefore is how much of its line a word keeps.
const maxBefore = 200

// split returns the words of a text that are traces, or are assigned to a key with a role. A nil ends a block.
func (r *reader) split(in *yamledit.File) (words []*word) {
	text := in.Original()
	// A single line in a YAML value has no comment of its own.
	mayHaveComments := r.depth == 0 || strings.Contains(text, "\n")
	comments := sync.OnceValue(func() comments { return findComments(text) })
	var previous, secondLast string
	var end int
	splitWords(text, span{0, len(text)}, func(bytes []byte, spans []span, whole span) {
		w := word{text: string(bytes), in: in}
		gap := text[min(end, whole.start):whole.start]
		if len(words) > 0 && words[len(words)-1] != nil && len(gap) > 1 && newBlock.MatchString(gap+".") {
			words = append(words, nil)
		}
		isFlag := strings.HasPrefix(previous, "-") && !strings.HasPrefix(w.text, "-") || secondLast == "ENV"
		if gap != " " && assigns.MatchString(gap) || isFlag && followsFlag.MatchString(gap) {
			w.key = r.key(previous)
		}
		secondLast, previous, end = previous, w.text, whole.end
		if w.key.role == noRole && !r.isTrace(w.text) {
			return
		}
		if mayHaveComments && comments().cover(whole.start) {
			w.inComment = true
			w.key = key{}
		}
		w.spans = slices.Clone(spans)
		w.before = text[max(0, whole.start-maxBefore):whole.start]
		w.before = w.before[strings.LastIndexByte(w.before, '\n')+1:]
		words = append(words, new(w))
	})
	return words
}
