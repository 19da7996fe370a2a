// Package yamledit changes values in YAML text and leaves every other byte alone.
//
// No YAML library writes a file back as it found it. So an edit finds its node's
// position and splices the text; the result is parsed again, and must equal the
// first parse with the same edits made to its nodes.
//
// The value of a scalar is a File too, which may be plain text or more YAML.
// Its edits reach the outer file, however the scalar is quoted or folded.
package yamledit

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// File is a text and the edits made to it so far. It has documents once it is parsed.
type File struct {
	text       string
	lineStarts []int
	cursor     position
	documents  []*yaml.Node
	// aliases are by the node that they stand for.
	aliases map[*yaml.Node][]*yaml.Node
	splices []splice

	// owner is the scalar whose value this is, or nil. spans has where each byte of it is written there.
	owner *Value
	spans []span
	// contents are the values of scalars that have been asked for, in that order and by node.
	contents      []*File
	contentByNode map[*yaml.Node]*File
}

// Error is a fault at a line of the outermost file.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

const byteOrderMark = "\uFEFF"

// Plain returns a text that is not parsed, and is edited with Replace.
func Plain(text string) *File { return &File{text: text} }

// Parse reads every document of a text.
func Parse(text string) (*File, error) {
	f := Plain(text)
	if err := f.Parse(); err != nil {
		return nil, err
	}
	return f, nil
}

// Parse reads the text as YAML. If that fails, it stays plain.
func (f *File) Parse() error {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(strings.TrimPrefix(f.text, byteOrderMark)))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
		}
		documents = append(documents, document.Content[0])
	}
	index := aliasIndex{aliases: map[*yaml.Node][]*yaml.Node{}}
	if err := index.add(documents); err != nil {
		return err
	}
	f.documents = documents
	f.aliases = index.aliases
	return nil
}

// Unparse makes the file plain again, for a text that was YAML only by chance.
func (f *File) Unparse() { f.documents = nil }

// Documents returns the root of each document.
func (f *File) Documents() []*Value {
	var roots []*Value
	for _, node := range f.documents {
		roots = append(roots, &Value{file: f, node: node})
	}
	return roots
}

// Original returns the text before any edit.
func (f *File) Original() string { return f.text }
