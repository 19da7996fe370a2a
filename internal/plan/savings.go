package plan

import "github.com/holdfast-release/holdfast/internal/version"

// Savings is the work avoided, compared with tagging every component in every release.
type Savings struct {
	Releases int `json:"releases"`
	// Images counts each component of each release, and Kept those that needed no new image.
	Images int `json:"images"`
	Kept   int `json:"kept"`
	// Quiet counts the releases in which no image but the lead's changed, so that no workload had to restart.
	Quiet int `json:"quiet"`
}

// Savings counts over the releases that Holdfast made and that are still published.
func (h History) Savings() (s Savings) {
	for _, past := range h.Below(version.Version{}) {
		if past.Imported {
			continue
		}
		s.Releases++
		s.Images += len(past.Shipped)
		quiet := true
		for _, entry := range past.Shipped {
			if !past.introduced(entry) {
				s.Kept++
			} else if !entry.Lead {
				quiet = false
			}
		}
		if quiet {
			s.Quiet++
		}
	}
	return s
}
