// Package weblink checks the addresses that callers give Holdfast to store and to show as links.
package weblink

import "net/url"

// IsSafe reports whether text is an http or https URL without credentials.
func IsSafe(text string) bool {
	link, err := url.Parse(text)
	return err == nil && (link.Scheme == "https" || link.Scheme == "http") && link.User == nil
}
