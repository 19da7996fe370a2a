package matrix

import (
	"bytes"
	"encoding/json"
	"fmt"
	"text/tabwriter"
)

// These formats list the whole matrix, with both tags and digests, so they ignore the Pin.

func renderJSON(m Matrix, _ Pin) ([]byte, error) {
	text, err := json.MarshalIndent(m, "", "  ")
	return append(text, '\n'), err
}

func renderYAML(m Matrix, _ Pin) ([]byte, error) { return encodeYAML(m) }

func renderMarkdown(m Matrix, _ Pin) ([]byte, error) {
	var out bytes.Buffer
	fmt.Fprintf(&out, "## %s %s\n\n", m.Project, m.Version)
	out.WriteString("| Component | Image | Tag | Digest | Commit |\n|---|---|---|---|---|\n")
	for _, c := range m.Components {
		fmt.Fprintf(&out, "| %s | `%s` | `%s` | `%s` | `%.12s` |\n", c.Name, c.Image, c.Tag, c.Digest, c.Commit)
	}
	return out.Bytes(), nil
}

func renderText(m Matrix, _ Pin) ([]byte, error) {
	var out bytes.Buffer
	fmt.Fprintf(&out, "%s %s\n\n", m.Project, m.Version)
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "COMPONENT\tIMAGE\tTAG\tCOMMIT\tDIGEST")
	for _, c := range m.Components {
		fmt.Fprintf(columns, "%s\t%s\t%s\t%.10s\t%s\n", c.Name, c.Image, c.Tag, c.Commit, c.Digest)
	}
	err := columns.Flush()
	return out.Bytes(), err
}
