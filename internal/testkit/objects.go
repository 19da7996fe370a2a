package testkit

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/tree"
)

// Objects holds git trees and blobs in memory, for tests that need thousands of commits.
type Objects struct {
	Content map[tree.ID][]byte
	// Reads counts the calls of Object.
	Reads int
}

// NewObjects returns an empty Objects.
func NewObjects() *Objects { return &Objects{Content: map[tree.ID][]byte{}} }

// Object implements tree.Objects.
func (o *Objects) Object(id tree.ID) ([]byte, error) {
	o.Reads++
	content, ok := o.Content[id]
	if !ok {
		return nil, tree.ErrMissing
	}
	return content, nil
}

// Add stores an object under the id that git would give it.
func (o *Objects) Add(kind, content string) tree.ID {
	id := sha1.Sum(fmt.Appendf(nil, "%s %d\x00%s", kind, len(content), content))
	o.Content[id] = []byte(content)
	return id
}

// Tree stores the files, less those marked Deleted, and returns their root.
func (o *Objects) Tree(files Files) tree.ID {
	// A folder's key ends in a slash, which gives git's order.
	entries := map[string]string{}
	folders := map[string]Files{}
	for name, text := range files {
		mode, content := splitMark(text)
		folder, rest, nested := strings.Cut(name, "/")
		switch {
		case text == Deleted:
			continue
		case nested && folders[folder] == nil:
			folders[folder] = Files{rest: text}
		case nested:
			folders[folder][rest] = text
		case strings.HasPrefix(text, Submodule):
			id, _ := hex.DecodeString(content)
			entries[name] = fmt.Sprintf("%s %s\x00%s", mode, name, id)
		default:
			id := o.Add("blob", content)
			entries[name] = fmt.Sprintf("%s %s\x00%s", mode, name, id[:])
		}
	}
	for name, inside := range folders {
		id := o.Tree(inside)
		entries[name+"/"] = fmt.Sprintf("40000 %s\x00%s", name, id[:])
	}
	var raw strings.Builder
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		raw.WriteString(entries[key])
	}
	return o.Add("tree", raw.String())
}

// With returns the files with others laid over them.
func (f Files) With(others Files) Files {
	merged := Files{}
	maps.Copy(merged, f)
	maps.Copy(merged, others)
	return merged
}

func splitMark(text string) (mode, content string) {
	if marked, ok := strings.CutPrefix(text, "\x00"); ok {
		mode, content, _ = strings.Cut(marked, " ")
		return mode, content
	}
	return "100644", text
}
