package matrix

import (
	"strings"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// format is one way to write a matrix.
type format struct {
	name      string
	mediaType string
	render    func(Matrix, Pin) ([]byte, error)
}

const (
	jsonType     = "application/json"
	yamlType     = "application/yaml"
	textType     = "text/plain; charset=utf-8"
	markdownType = "text/markdown; charset=utf-8"
)

// formats are in the order in which users see them listed.
var formats = []format{
	{"text", textType, renderText},
	{"json", jsonType, renderJSON},
	{"yaml", yamlType, renderYAML},
	{"modelmesh", yamlType, renderModelMesh},
	{"kustomize", yamlType, renderKustomize},
	{"helm", yamlType, renderHelm},
	{"env", textType, renderEnv},
	{"markdown", markdownType, renderMarkdown},
}

// Formats are the names that Render takes.
var Formats = formatNames()

func formatNames() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	return names
}

// MediaType returns the content type of a format.
func MediaType(format string) string {
	for _, f := range formats {
		if f.name == format {
			return f.mediaType
		}
	}
	return yamlType
}

// Render writes a matrix in one of the Formats.
func Render(m Matrix, format string, pin Pin) ([]byte, error) {
	for _, f := range formats {
		if f.name == format {
			return f.render(m, pin)
		}
	}
	return nil, fault.Invalid.Errorf("there is no format %q: choose one of %s", format, strings.Join(Formats, ", "))
}
