package manifests

import "slices"

// Move is one component's manifests on the way from what runs to a release.
type Move struct {
	To Set
	// From has each release that may be the one that runs. With none, every object counts as differing.
	From []Set
	// Others are more releases whose objects the cluster may have.
	Others []Set
}

// Wants returns the release's objects: those that differ from what runs, and the rest.
func (m Move) Wants() (differing, same []Want) {
	for _, o := range m.To.Objects {
		differs := func(from Set) bool {
			former, found := from.find(o.Ref)
			return !found || !former.means(o)
		}
		w := wantOf(o, slices.Concat(m.From, m.Others))
		if len(m.From) == 0 || slices.ContainsFunc(m.From, differs) {
			differing = append(differing, w)
		} else {
			same = append(same, w)
		}
	}
	return differing, same
}

// Removed names the objects of what runs that the release does not have.
func (m Move) Removed() (names []string) {
	for _, from := range m.From {
		for _, o := range removed(from, m.To) {
			names = append(names, o.Ref.String())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
