package gitrepo

import (
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/holdfast-release/holdfast/internal/tree"
)

// Commit is a commit. At the edge of a shallow clone it has no parents.
type Commit struct {
	ID      string
	Tree    tree.ID
	Parents []string
	Author  string
	Time    time.Time
	Message string
}

// Subject returns the first line of the message, as valid text.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(strings.TrimSpace(c.Message), "\n")
	return strings.TrimSpace(subject)
}

func (r *Repo) parseCommit(id plumbing.Hash, content []byte) Commit {
	header, message, _ := strings.Cut(strings.ToValidUTF8(string(content), "\uFFFD"), "\n\n")
	commit := Commit{ID: id.String(), Message: message}
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			commit.Tree = tree.ID(plumbing.NewHash(value))
		case "parent":
			if !r.shallow[id] {
				commit.Parents = append(commit.Parents, value)
			}
		case "author":
			commit.Author, _, _ = strings.Cut(value, " <")
		case "committer":
			stamp, _, _ := strings.Cut(strings.TrimSpace(value[strings.LastIndexByte(value, '>')+1:]), " ")
			// Past the year 9999 a time has no JSON form.
			if seconds, _ := strconv.ParseInt(stamp, 10, 38); seconds > 0 {
				commit.Time = time.Unix(seconds, 0).UTC()
			}
		}
	}
	return commit
}

// parent reads a commit that another names, and that must therefore be there.
func (r *Repo) parent(id string) (Commit, error) {
	commit, err := r.peel(plumbing.NewHash(id))
	if errors.Is(err, tree.ErrMissing) {
		err = r.damaged(plumbing.NewHash(id), err)
	}
	return commit, err
}

// Ancestors yields a commit and then its ancestors, nearest first.
func (r *Repo) Ancestors(head Commit) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		seen := map[string]bool{head.ID: true}
		for queue := []string{head.ID}; len(queue) > 0; queue = queue[1:] {
			commit, err := r.parent(queue[0])
			if !yield(commit, err) || err != nil {
				return
			}
			for _, parent := range commit.Parents {
				if !seen[parent] {
					seen[parent], queue = true, append(queue, parent)
				}
			}
		}
	}
}

// Between returns the commits that to has and from lacks, newest first. The list
// is partial if it runs into the edge of a shallow clone.
func (r *Repo) Between(from, to Commit) (commits []Commit, partial bool, err error) {
	walk := &rangeWalk{known: map[string]Commit{}, shared: map[string]bool{}}
	walk.push(from)
	walk.push(to)
	walk.share(from.ID)
	for walk.worthGoingOn(commits) {
		commit := walk.queue[0]
		walk.queue = walk.queue[1:]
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
				walk.share(id)
			}
		}
	}
	commits = slices.DeleteFunc(commits, func(c Commit) bool { return walk.shared[c.ID] })
	return commits, slices.ContainsFunc(commits, func(c Commit) bool { return r.shallow[plumbing.NewHash(c.ID)] }), nil
}

// rangeWalk visits commits newest first, and marks those that the older side shares.
type rangeWalk struct {
	queue  []Commit
	known  map[string]Commit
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

// share marks a commit, and those of its ancestors that were reached first by the other side.
func (w *rangeWalk) share(id string) {
	if commit, known := w.known[id]; known && !w.shared[id] {
		w.shared[id] = true
		for _, parent := range commit.Parents {
			w.share(parent)
		}
	}
}

// worthGoingOn is true while a queued commit is unshared, or new enough to descend from a listed one.
func (w *rangeWalk) worthGoingOn(listed []Commit) bool {
	return slices.ContainsFunc(w.queue, func(queued Commit) bool { return !w.shared[queued.ID] }) ||
		len(w.queue) > 0 && slices.ContainsFunc(listed, func(c Commit) bool { return !w.shared[c.ID] && !w.queue[0].Time.Before(c.Time) })
}

// FirstParents returns the first-parent chain that leads to the commit to, oldest
// first. It starts with from, or where from is off the chain, with the last commit that the two share.
func (r *Repo) FirstParents(from, to Commit) ([]Commit, error) {
	chain := []Commit{to}
	for last := to; last.ID != from.ID && len(last.Parents) > 0; chain = append(chain, last) {
		var err error
		if last, err = r.parent(last.Parents[0]); err != nil {
			return nil, err
		}
	}
	if chain[len(chain)-1].ID != from.ID {
		ahead, partial, err := r.Between(from, to)
		if err != nil {
			return nil, err
		}
		if partial {
			return nil, r.ErrShallow("it lacks commits in this range")
		}
		isAhead := map[string]bool{}
		for _, commit := range ahead {
			isAhead[commit.ID] = true
		}
		if shared := slices.IndexFunc(chain, func(c Commit) bool { return !isAhead[c.ID] }); shared >= 0 {
			chain = chain[:shared+1]
		} else {
			chain = append(chain, from)
		}
	}
	slices.Reverse(chain)
	return chain, nil
}
