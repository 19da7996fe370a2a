package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// print writes a result as JSON, or for people through text.
func (h *program) print(result any, text func(*page)) error {
	if h.output == "json" {
		encoder := json.NewEncoder(h.stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	return write(h.stdout, text)
}

// progress tells the user what is going on, apart from the result.
func (h *program) progress(format string, args ...any) {
	fmt.Fprintln(h.stderr, printable(fmt.Sprintf(format, args...)))
}

// page lays out lines, and lines up the cells between their tabs.
type page struct{ columns *tabwriter.Writer }

func write(to io.Writer, text func(*page)) error {
	p := &page{columns: tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)}
	text(p)
	return p.columns.Flush()
}

// line writes a line. Outside text in args cannot break it, or steer the terminal.
func (p *page) line(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = printable(strings.NewReplacer("\n", `\n`, "\t", " ").Replace(text))
		}
	}
	fmt.Fprintf(p.columns, format+"\n", args...)
}

// printable spells out control characters, other than line breaks.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// shortDigest keeps as much of a digest as Docker shows.
func shortDigest(digest string) string {
	if digest == "" {
		return "-"
	}
	return fmt.Sprintf("%.19s", digest)
}
