package tree

import (
	"fmt"
	"reflect"
	"slices"
)

// parser is a Parsed of any type.
type parser interface {
	parsesDifferently(*Snapshot, Change) bool
}

// Parsed caches what a parser makes of each blob.
type Parsed[T any] struct {
	parse   func([]byte) (T, error)
	results map[ID]parsed[T]
}

type parsed[T any] struct {
	value T
	err   error
}

// NewParsed returns an empty cache for a parser.
func NewParsed[T any](parse func([]byte) (T, error)) *Parsed[T] {
	return &Parsed[T]{parse: parse, results: map[ID]parsed[T]{}}
}

// Get returns the parsed file at a path. The value is shared and must not be modified.
func (p *Parsed[T]) Get(s *Snapshot, name string, entry Entry) (T, error) {
	file := s.recordUse(name, entry)
	if !slices.Contains(file.parsers, parser(p)) {
		file.parsers = append(file.parsers, p)
	}
	return p.get(s, name, entry.ID)
}

func (p *Parsed[T]) get(s *Snapshot, name string, id ID) (T, error) {
	result, ok := p.results[id]
	if !ok {
		content, err := s.blob(name, id)
		if err != nil {
			return result.value, err
		}
		result.value, result.err = p.parse(content)
		p.results[id] = result
	}
	if result.err != nil {
		return result.value, &SyntaxError{Path: name, Err: result.err}
	}
	return result.value, nil
}

// parsesDifferently is false for an edit that parses to the same, such as one that leaves a Go file's imports alone.
func (p *Parsed[T]) parsesDifferently(s *Snapshot, change Change) bool {
	before, oldErr := p.get(s, change.Path, change.Old.ID)
	after, newErr := p.get(s, change.Path, change.New.ID)
	return oldErr != nil || newErr != nil || !reflect.DeepEqual(before, after)
}

// SyntaxError is a file that was read but that its parser refused.
type SyntaxError struct {
	Path string
	Err  error
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s cannot be parsed (%v)", e.Path, e.Err) }
