package notes

import (
	"fmt"
	"strings"

	"github.com/holdfast-release/holdfast/internal/manifests"
)

// maxObjects leaves room for the commits. The plan has every object.
const maxObjects = 50

func writeManifests(out *strings.Builder, d manifests.Difference) {
	summary := d.Summary()
	fmt.Fprintf(out, "\n### Install manifests\n\n%s.\n", Escape(strings.ToUpper(summary[:1])+summary[1:]))
	var lines []string
	for _, problem := range d.Problems {
		lines = append(lines, "Not compared: "+Escape(fmt.Sprintf("%.*s", maxSubject, problem)))
	}
	for _, change := range d.Changes {
		name := Escape(change.Ref.String())
		lines = append(lines, fmt.Sprintf("%s: %s, in %s", name, change.Status, Escape(change.File)))
	}
	if len(lines) > 0 {
		out.WriteString("\n")
	}
	for _, line := range lines[:min(len(lines), maxObjects)] {
		fmt.Fprintf(out, "- %s\n", line)
	}
	if more := len(lines) - maxObjects; more > 0 {
		fmt.Fprintf(out, "- and %d more\n", more)
	}
}
