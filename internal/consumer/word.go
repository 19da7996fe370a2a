package consumer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// variableMark stands in a word's text for each variable that has no default.
const variableMark = "$"

// span is text[start:end].
type span struct{ start, end int }

// word is a run of the characters that image references are made of.
type word struct {
	// text is how it reads with the variables' defaults filled in, and spans has where each byte of that is in the file.
	text  string
	spans []span
	in    *yamledit.File
	// value is the YAML value that holds just this word, or nil.
	value     *yamledit.Value
	key       key
	inComment bool
	// arguments are the other items of a list that is a command, or nil.
	arguments *command
}

// part returns some of a word.
func (w *word) part(start, end int) *word {
	part := *w
	part.text = w.text[start:end]
	part.spans = w.spans[start:end]
	return &part
}

// withDigest returns the run from a tag to the digest that follows it.
func (w *word) withDigest(later *word) *word {
	run := *w
	run.text = w.text + "@" + later.text
	run.spans = slices.Concat(w.spans, []span{{w.span().end, later.span().start}}, later.spans)
	return &run
}

// read returns a word's text, or "" for none.
func (w *word) read() string {
	if w == nil {
		return ""
	}
	return w.text
}

func (w *word) span() span {
	if len(w.spans) == 0 {
		return span{}
	}
	return span{w.spans[0].start, w.spans[len(w.spans)-1].end}
}

// written returns the word as the file has it.
func (w *word) written() string { return w.in.Original()[w.span().start:w.span().end] }

// isLiteral reports whether the word can be replaced without touching a variable.
func (w *word) isLiteral() bool {
	return !strings.Contains(w.text, variableMark) && strings.ReplaceAll(w.written(), `\`, "") == w.text
}

func (w *word) line() int {
	if w.value != nil && (w.value.IsAlias() || len(w.spans) == 0) {
		return w.value.Line()
	}
	return w.in.Line(w.span().start)
}

// place is the same for all the aliases of a word.
type place struct {
	in    *yamledit.File
	start int
}

func (w *word) place() place { return place{w.in, w.span().start} }

var (
	// shellDefault opens ${NAME:-default}, as Compose and Flux have it too.
	shellDefault    = regexp.MustCompile(`^\$\{\w+:?[-=]`)
	templateComment = regexp.MustCompile(`^\{\{-? */\*`)
	templateDefault = regexp.MustCompile(`^\{\{[^{}\n"]*\bdefault[ (]+["']([\w./:@-]+)["'][^{}\n"]*\}\}`)
	variable        = regexp.MustCompile(`^(?:\$?\{\{[^{}\n]*\}\}|\$\{[^{}\n]*\}|\$\([\w.-]+\)|\$\w+|%[sv]\b)`)
)

func isWordByte(c byte) bool {
	isAlphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
	return isAlphanumeric || strings.IndexByte("._/:@-", c) >= 0
}

// splitter cuts a text into words.
type splitter struct {
	text string
	// emit gets each word, with the span that it takes together with its variables' braces. It must copy what it keeps.
	emit  func(text []byte, spans []span, whole span)
	bytes []byte
	spans []span
	// start is where the word being read began, or -1.
	start int
	// open counts the defaults whose closing brace is still to come.
	open int
}

func splitWords(text string, within span, emit func(text []byte, spans []span, whole span)) {
	s := splitter{text: text[:within.end], emit: emit, start: -1}
	for at := within.start; at < within.end; {
		at += s.step(at)
	}
	s.flush(within.end)
}

// step reads what stands at an offset, and returns its length.
func (s *splitter) step(at int) int {
	rest := s.text[at:]
	switch c := rest[0]; {
	case isWordByte(c):
		s.add(c, span{at, at + 1})
		return 1
	case strings.HasPrefix(rest, `\/`), strings.HasPrefix(rest, `\:`):
		// JSON may escape a slash, and Java's properties a colon.
		s.add(rest[1], span{at, at + 2})
		return 2
	case c == '}' && s.open > 0:
		s.open--
		return 1
	case c == '$' || c == '{' || c == '%':
		if length := s.stepOverVariable(at); length > 0 {
			return length
		}
	case c == '\n':
		s.open = 0
	}
	s.flush(at)
	if len(rest) > 1 && rest[0] == '\\' && strings.IndexByte("nrt", rest[1]) >= 0 {
		return 2
	}
	return 1
}

func (s *splitter) stepOverVariable(at int) (length int) {
	rest := s.text[at:]
	if templateComment.MatchString(rest) {
		return 0
	}
	if opening := shellDefault.FindString(rest); opening != "" {
		s.begin(at)
		s.open++
		return len(opening)
	}
	if found := templateDefault.FindStringSubmatchIndex(rest); found != nil {
		s.begin(at)
		for i := at + found[2]; i < at+found[3]; i++ {
			s.add(s.text[i], span{i, i + 1})
		}
		return found[1]
	}
	found := variable.FindString(rest)
	if found != "" {
		s.add(variableMark[0], span{at, at + len(found)})
	}
	if quote := strings.IndexAny(found, `"'`); quote >= 0 {
		// An expression may have a reference among its strings.
		splitWords(s.text, span{at + quote, at + len(found)}, s.emit)
	}
	return len(found)
}

func (s *splitter) begin(at int) {
	if s.start < 0 {
		s.start = at
	}
}

func (s *splitter) add(c byte, written span) {
	s.begin(written.start)
	s.bytes = append(s.bytes, c)
	s.spans = append(s.spans, written)
}

// flush ends a word, and leaves out the punctuation around it.
func (s *splitter) flush(at int) {
	whole := span{s.start, at}
	text, spans := s.bytes, s.spans
	for len(text) > 0 && strings.IndexByte(".:/-", text[len(text)-1]) >= 0 {
		whole.end = spans[len(text)-1].start
		text = text[:len(text)-1]
	}
	for len(text) > 0 && text[0] == ':' {
		whole.start = spans[0].end
		text, spans = text[1:], spans[1:]
	}
	if len(text) > 0 {
		s.emit(text, spans[:len(text)], whole)
	}
	s.bytes, s.spans, s.start = s.bytes[:0], s.spans[:0], -1
}
