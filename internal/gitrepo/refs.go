package gitrepo

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// maxIndirection bounds chains of symbolic refs and of tags on tags.
const maxIndirection = 10

// follow returns the commit that a ref leads to.
func (r *Repo) follow(name string) (commit Commit, found bool, err error) {
	ref := r.refs[plumbing.ReferenceName(name)]
	for i := 0; ref != nil && ref.Type() == plumbing.SymbolicReference && i < maxIndirection; i++ {
		ref = r.refs[ref.Target()]
	}
	if ref == nil || ref.Type() != plumbing.HashReference {
		return Commit{}, false, nil
	}
	commit, err = r.peel(ref.Hash())
	if errors.Is(err, tree.ErrMissing) {
		err = r.damaged(ref.Hash(), err)
	}
	return commit, true, err
}

var errNotCommit = errors.New("it is not a commit")

func (r *Repo) peel(id plumbing.Hash) (Commit, error) {
	for range maxIndirection {
		kind, content, err := r.read(id)
		if err != nil {
			return Commit{}, err
		}
		if kind == plumbing.CommitObject {
			return r.parseCommit(id, content), nil
		}
		target, isTag := bytes.CutPrefix(content, []byte("object "))
		if kind != plumbing.TagObject || !isTag {
			break
		}
		id = plumbing.NewHash(string(target[:min(len(target), 2*len(id))]))
	}
	return Commit{}, fmt.Errorf("%s in %s: %w", id, r.source, errNotCommit)
}

// Branch returns the head of a branch; "" is the default branch. In a local
// clone, a branch that was never checked out is found under origin.
func (r *Repo) Branch(name string) (Commit, error) {
	candidates := []string{"refs/heads/" + name, "refs/remotes/origin/" + name}
	if name == "" {
		candidates = []string{"HEAD"}
	}
	for _, candidate := range candidates {
		if commit, found, err := r.follow(candidate); found {
			return commit, err
		}
	}
	if name == "" {
		return Commit{}, fault.NotFound.Errorf("the default branch of %s has no commits: set branch", r.source)
	}
	return Commit{}, r.notFound("branch", name)
}

// DefaultBranch returns the name of the branch that "" stands for.
func (r *Repo) DefaultBranch() string { return r.refs[plumbing.HEAD].Target().Short() }

// TagNames returns the names of all tags, sorted.
func (r *Repo) TagNames() []string {
	var names []string
	for name := range r.refs {
		if tag, ok := strings.CutPrefix(string(name), "refs/tags/"); ok {
			names = append(names, tag)
		}
	}
	slices.Sort(names)
	return names
}

// Tag returns the commit that a tag leads to, through any annotation.
func (r *Repo) Tag(name string) (commit Commit, found bool, err error) {
	return r.follow("refs/tags/" + name)
}

var (
	ancestorSuffix = regexp.MustCompile(`^(.+)(?:~(\d{0,9})|\^)$`)
	objectID       = regexp.MustCompile(`^[0-9a-fA-F]{4,40}$`)
)

// Resolve returns the commit that a tag, a branch or a commit id names, after any ~N or ^.
func (r *Repo) Resolve(revision string) (Commit, error) {
	if match := ancestorSuffix.FindStringSubmatch(revision); match != nil {
		steps, err := strconv.Atoi(match[2])
		if err != nil {
			steps = 1
		}
		commit, err := r.Resolve(match[1])
		for ; steps > 0 && err == nil; steps-- {
			if len(commit.Parents) == 0 {
				return Commit{}, r.notFound("commit", revision)
			}
			commit, err = r.parent(commit.Parents[0])
		}
		return commit, err
	}
	for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/", "refs/remotes/origin/"} {
		if commit, found, err := r.follow(prefix + revision); found {
			return commit, err
		}
	}
	if objectID.MatchString(revision) {
		return r.Commit(strings.ToLower(revision))
	}
	return Commit{}, r.notFound("tag, branch or commit", revision)
}

// Commit returns the commit with an id, which may be abbreviated. One that is not there is fault.NotFound.
func (r *Repo) Commit(id string) (Commit, error) {
	candidates := []plumbing.Hash{plumbing.NewHash(id)}
	if !plumbing.IsHash(id) {
		var err error
		if candidates, err = r.objects.startingWith(plumbing.NewHash(id[:min(len(id), 2)])[0]); err != nil {
			return Commit{}, err
		}
	}
	var found Commit
	for _, candidate := range candidates {
		if !strings.HasPrefix(candidate.String(), id) {
			continue
		}
		switch commit, err := r.peel(candidate); {
		case errors.Is(err, tree.ErrMissing), errors.Is(err, errNotCommit):
		case err != nil:
			return Commit{}, err
		case found.ID != "" && found.ID != commit.ID:
			return Commit{}, fault.Invalid.Errorf("%s names several commits in %s: give more digits", id, r.source)
		default:
			found = commit
		}
	}
	if found.ID == "" {
		return Commit{}, r.notFound("commit", id)
	}
	return found, nil
}

func (r *Repo) notFound(what, name string) error {
	if r.IsShallow() {
		return r.ErrShallow(fmt.Sprintf("it lacks the %s %q", what, name))
	}
	return fault.NotFound.Errorf("%s has no %s %q", r.source, what, name)
}
