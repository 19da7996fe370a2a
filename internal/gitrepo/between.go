package gitrepo

import (
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// Between returns the commits that to has and from lacks, newest first. The list
// is partial if it runs into the edge of a shallow clone.
func (r *Repo) Between(from, to Commit) (commits []Commit, partial bool, err error) {
	walk := &rangeWalk{known: map[string]Commit{}, shared: map[string]bool{}}
	walk.push(from)
	walk.push(to)
	walk.markShared(from.ID)
	for !walk.isDone(commits) {
		commit := walk.pop()
		if !walk.shared[commit.ID] {
			commits = append(commits, commit)
		}
		for _, id := range commit.Parents {
			if _, known := walk.known[id]; !known {
				parent, err := r.parent(id)
				if err != nil {
					return nil, false, err
				}
				walk.push(parent)
			}
			if walk.shared[commit.ID] {
				walk.markShared(id)
			}
		}
	}
	commits = slices.DeleteFunc(commits, func(c Commit) bool { return walk.shared[c.ID] })
	partial = slices.ContainsFunc(commits, func(c Commit) bool { return r.shallow[plumbing.NewHash(c.ID)] })
	return commits, partial, nil
}

// rangeWalk visits the ancestors of both ends of a range, newest first.
type rangeWalk struct {
	queue []Commit
	// known has every commit that has been queued, by id.
	known map[string]Commit
	// shared has those that can be reached from the start of the range, and so are not in it.
	shared map[string]bool
}

func (w *rangeWalk) push(commit Commit) {
	if _, known := w.known[commit.ID]; known {
		return
	}
	w.known[commit.ID] = commit
	at := slices.IndexFunc(w.queue, func(queued Commit) bool { return queued.Time.Before(commit.Time) })
	if at < 0 {
		at = len(w.queue)
	}
	w.queue = slices.Insert(w.queue, at, commit)
}

func (w *rangeWalk) pop() Commit {
	commit := w.queue[0]
	w.queue = w.queue[1:]
	return commit
}

// markShared marks a commit, and those of its ancestors that the walk has already reached from the other end.
func (w *rangeWalk) markShared(id string) {
	commit, known := w.known[id]
	if !known || w.shared[id] {
		return
	}
	w.shared[id] = true
	for _, parent := range commit.Parents {
		w.markShared(parent)
	}
}

// isDone reports whether the rest of the queue can neither add to the listed commits nor show one to be shared.
func (w *rangeWalk) isDone(listed []Commit) bool {
	if len(w.queue) == 0 {
		return true
	}
	for _, queued := range w.queue {
		if !w.shared[queued.ID] {
			return false
		}
	}
	// A queued commit may descend from any listed commit that is not newer than it.
	newest := w.queue[0]
	for _, commit := range listed {
		if !w.shared[commit.ID] && !commit.Time.After(newest.Time) {
			return false
		}
	}
	return true
}
