package server

import (
	"fmt"
	"strconv"

	"github.com/holdfast-release/holdfast/internal/paging"
)

// Paged is the part of a request that names a page.
type Paged struct {
	Cursor int64 `query:"cursor" minimum:"0" doc:"The next of the page before."`
	Limit  int   `query:"limit" minimum:"1" maximum:"500" default:"50"`
}

func (p Paged) page() paging.Page { return paging.Page{Before: p.Cursor, Limit: p.Limit} }

type pagedInProject struct {
	InProject
	Paged
}

// List is one page of a list.
type List[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
}

type listReply[T any] struct {
	Link string `header:"Link"`
	Body List[T]
}

// wholeList answers with a list that has no pages.
func wholeList[T any](items []T, err error) (*listReply[T], error) {
	return &listReply[T]{Body: List[T]{Items: append([]T{}, items...)}}, err
}

// pageOf answers with one page. The next begins at next, unless that is 0.
func pageOf[T any](asked Paged, items []T, next int64, err error) (*listReply[T], error) {
	out, err := wholeList(items, err)
	if next > 0 {
		out.Body.Next = strconv.FormatInt(next, 10)
		out.Link = fmt.Sprintf(`<?cursor=%d&limit=%d>; rel="next"`, next, asked.Limit)
	}
	return out, err
}
