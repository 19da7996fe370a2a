package tree

import (
	"cmp"
	"strings"
)

// Change is a file that differs between two trees. Old or New may not exist.
type Change struct {
	Path     string
	Old, New Entry

	// top is the highest path that appeared, vanished or changed mode with the file. It is "" for a plain edit.
	top string
}

// Diff lists the files that differ, in git's order. It never opens a subtree
// that the two sides share, nor any blob.
func (s *Store) Diff(from, to ID) ([]Change, error) {
	d := &differ{Store: s}
	err := d.diff("", "", from, to)
	return d.changes, err
}

type differ struct {
	*Store
	changes []Change
	visited int
}

func (d *differ) diff(dir, top string, from, to ID) error {
	if from == to {
		return nil
	}
	olds, err := d.Entries(from)
	if err != nil {
		return err
	}
	news, err := d.Entries(to)
	if err != nil {
		return err
	}
	for len(olds) > 0 || len(news) > 0 {
		var change Change
		order := compareHeads(olds, news)
		if order <= 0 {
			change.Old = olds[0]
			olds = olds[1:]
		}
		if order >= 0 {
			change.New = news[0]
			news = news[1:]
		}
		if change.Old == change.New {
			continue
		}
		change.Path = Join(dir, cmp.Or(change.New.Name, change.Old.Name))
		change.top = top
		if top == "" && change.Old.Mode != change.New.Mode {
			change.top = change.Path
		}
		if err := d.add(change); err != nil {
			return err
		}
	}
	return nil
}

// add records a changed file, or descends into a changed folder.
func (d *differ) add(change Change) error {
	d.visited++
	if d.visited > maxPaths || len(change.Path) > maxPath {
		return ErrTooLarge
	}
	if change.Old.Mode == Dir || change.New.Mode == Dir {
		return d.diff(change.Path, change.top, change.Old.ID, change.New.ID)
	}
	d.changes = append(d.changes, change)
	return nil
}

// compareHeads orders the first entries of two lists. An empty list comes last.
func compareHeads(olds, news []Entry) int {
	switch {
	case len(olds) == 0:
		return 1
	case len(news) == 0:
		return -1
	case olds[0].Name == news[0].Name && olds[0].Mode == news[0].Mode:
		return 0
	}
	return strings.Compare(sortKey(olds[0]), sortKey(news[0]))
}

// sortKey is the name by which git orders an entry.
func sortKey(e Entry) string {
	if e.Mode == Dir {
		return e.Name + "/"
	}
	return e.Name
}
