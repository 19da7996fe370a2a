package store

import "github.com/holdfast-release/holdfast/internal/fault"

// Format goes up when a record's JSON gains something that an older binary would
// drop or misread. During an upgrade, the older replicas then leave it to the newer.
const Format = 1

// Written is the format of the newest binary that wrote a record.
type Written struct{ Format int }

// Understood refuses a record that a newer binary has written.
func (w Written) Understood() error {
	if w.Format > Format {
		return fault.Unavailable.Errorf("a newer Holdfast is in charge of this: try again, or upgrade this one")
	}
	return nil
}
