// Package yamledit changes values in YAML text and leaves every other byte alone.
//
// No YAML library writes a file back as it found it. So an edit finds its node's
// position and splices the text; the result is parsed again, and must equal the
// first parse with the same edits made to its nodes.
package yamledit

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// File is YAML text and the edits made to it so far.
type File struct {
	text       string
	lineStarts []int
	// firstLine is the line of the user's file on which embedded text starts.
	firstLine int
	documents []*yaml.Node
	splices   []splice
}

const byteOrderMark = "\uFEFF"

// Parse reads every document of a text.
func Parse(text string) (*File, error) {
	f := &File{text: text, firstLine: 1, lineStarts: findLineStarts(text)}
	decoder := yaml.NewDecoder(strings.NewReader(strings.TrimPrefix(text, byteOrderMark)))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return f, nil
		}
		if err != nil {
			return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
		}
		f.documents = append(f.documents, document.Content[0])
	}
}

// Documents returns the root of each document.
func (f *File) Documents() []*Value {
	var roots []*Value
	for _, node := range f.documents {
		roots = append(roots, &Value{file: f, node: node})
	}
	return roots
}
