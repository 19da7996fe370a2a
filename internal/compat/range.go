package compat

import (
	"cmp"
	"sync"

	"github.com/holdfast-release/holdfast/internal/version"
)

// Range is the text of a version.Range. The empty one has every version.
type Range string

// rangeCache spares a grid from parsing the configuration's few ranges again for every cell.
var rangeCache sync.Map

func (r Range) parse() (version.Range, error) {
	if known, ok := rangeCache.Load(r); ok {
		return known.(version.Range), nil
	}
	versions, err := version.ParseRange(r.String())
	if err == nil {
		rangeCache.Store(r, versions)
	}
	return versions, err
}

func (r Range) String() string { return cmp.Or(string(r), "*") }

// Check reports a malformed range.
func (r Range) Check() error {
	_, err := r.parse()
	return err
}

// Has reports whether a text is a version in the range.
func (r Range) Has(text string) bool {
	v, err := version.Parse(text)
	if err != nil {
		return false
	}
	versions, err := r.parse()
	return err == nil && versions.Contains(v)
}
