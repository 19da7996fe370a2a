package registry

import "strings"

// Difference is the first thing found that tells two images apart.
type Difference struct {
	Platform string `json:"platform,omitempty"`
	Path     string `json:"path,omitempty"`
	// What is for people to read. Code decides by Change.
	What   string `json:"what"`
	Change Change `json:"-"`
}

func (d Difference) String() string {
	text := strings.TrimSpace(d.Path + " " + d.What)
	if d.Platform != "" {
		text += " on " + d.Platform
	}
	return text
}

// Status returns Change as a verdict spells the status of a file.
func (d Difference) Status() string { return d.Change.String() }

// Change is what became of a file from the older image to the newer.
type Change int

// The changes. A difference in the settings or the platforms is Modified.
const (
	Modified Change = iota
	Added
	Deleted
)

func (c Change) String() string {
	switch c {
	case Added:
		return "added"
	case Deleted:
		return "deleted"
	}
	return "modified"
}
