// Package paging names a part of a stored list.
package paging

// Page is a part of a list, newest first.
type Page struct {
	// Before is the id at which the last page ended, or 0.
	Before int64
	Limit  int
}
