package golang

import (
	"strings"

	"golang.org/x/mod/modfile"
)

// manifest is the part of a go.mod or go.work that decides where packages live.
type manifest struct {
	module   string
	requires []string
	uses     []string
	// replaces lists only replacements by a local folder.
	replaces []module
}

// module is a module whose source is in the stage.
type module struct {
	path, dir string
	replaced  bool
}

// parseManifest reads the syntax alone, so a directive from a newer Go is no error.
func parseManifest(content []byte) (manifest, error) {
	anyVersion := func(_, version string) (string, error) { return version, nil }
	// ParseLax would drop "replace" and "use" from its typed result, but keeps their lines.
	file, err := modfile.ParseLax("go.mod", content, anyVersion)
	if err != nil {
		return manifest{}, err
	}
	var m manifest
	for _, statement := range file.Syntax.Stmt {
		switch statement := statement.(type) {
		case *modfile.Line:
			m.add(statement.Token[0], statement.Token[1:])
		case *modfile.LineBlock:
			for _, line := range statement.Line {
				m.add(statement.Token[0], line.Token)
			}
		}
	}
	return m, nil
}

func (m *manifest) add(verb string, tokens []string) {
	if len(tokens) == 0 {
		return
	}
	const quotes = "\"`"
	first := strings.Trim(tokens[0], quotes)
	last := strings.Trim(tokens[len(tokens)-1], quotes)
	switch verb {
	case "module":
		m.module = first
	case "require":
		m.requires = append(m.requires, first)
	case "use":
		m.uses = append(m.uses, first)
	case "replace":
		if modfile.IsDirectoryPath(last) {
			m.replaces = append(m.replaces, module{path: first, dir: last, replaced: true})
		}
	}
}
