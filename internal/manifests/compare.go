package manifests

import (
	"cmp"
	"fmt"
	"strings"
)

// Status is what a release does to an object.
type Status string

// The statuses.
const (
	Added   Status = "added"
	Changed Status = "changed"
	Removed Status = "removed"
)

// ObjectChange is an object that differs between two commits.
type ObjectChange struct {
	Ref
	Status Status `json:"status" enum:"added,changed,removed"`
	// File is where it is or, if it was removed, where it was.
	File string `json:"file"`
}

// Difference is how a component's manifests differ from those of an earlier release.
type Difference struct {
	Component string `json:"component"`
	// Since is that release, or the component's tag if there is none. With neither it is "", and every object is added.
	Since   string         `json:"since"`
	Changes []ObjectChange `json:"changes"`
	// Unchanged counts the other objects.
	Unchanged int      `json:"unchanged"`
	Problems  []string `json:"problems,omitempty" doc:"What could not be read. With any, changes may be incomplete."`
	// WrittenBack is only in a plan, which is made before the write-back.
	WrittenBack []string `json:"writtenBack,omitempty" doc:"Files whose objects the write-back may yet change."`
}

// Compare returns how a component's manifests differ from those that it had at since.
// A path that matched nothing before is no problem: its objects are new.
func Compare(component, since string, before, after Set) Difference {
	d := Difference{Component: component, Since: since, Changes: []ObjectChange{}, Problems: after.Problems()}
	for _, problem := range before.Unreadable {
		d.Problems = append(d.Problems, fmt.Sprintf("in %s, %s", since, problem))
	}
	for _, o := range after.Objects {
		former, found := before.find(o.Ref)
		switch {
		case !found:
			d.Changes = append(d.Changes, ObjectChange{o.Ref, Added, o.File})
		case !former.means(o):
			d.Changes = append(d.Changes, ObjectChange{o.Ref, Changed, o.File})
		default:
			d.Unchanged++
		}
	}
	for _, o := range removed(before, after) {
		d.Changes = append(d.Changes, ObjectChange{o.Ref, Removed, o.File})
	}
	return d
}

// removed finds none if a file could not be read, as they may all be in that.
func removed(before, after Set) (gone []Object) {
	for _, o := range before.Objects {
		if _, found := after.find(o.Ref); !found && len(after.Unreadable) == 0 {
			gone = append(gone, o)
		}
	}
	return gone
}

// Summary gives the counts, such as "1 added, 2 changed since v1.0.0".
func (d Difference) Summary() string {
	if len(d.WrittenBack) == 0 {
		return d.counts()
	}
	return d.counts() + " so far, but the write-back edits " + strings.Join(d.WrittenBack, ", ") +
		", and a rollout compares what is written"
}

func (d Difference) counts() string {
	counts := map[Status]int{}
	for _, change := range d.Changes {
		counts[change.Status]++
	}
	var parts []string
	for _, status := range []Status{Added, Changed, Removed} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprint(counts[status], " ", status))
		}
	}
	summary := strings.Join(parts, ", ")
	if d.Since != "" && (summary != "" || len(d.Problems) == 0) {
		summary = cmp.Or(summary, "no change") + " since " + d.Since
	}
	switch {
	case len(d.Problems) == 0:
		return cmp.Or(summary, "none")
	case summary == "":
		return "they could not all be compared"
	}
	return summary + ", and they could not all be compared"
}
