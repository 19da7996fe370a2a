package gitrepo

import (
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
	text := strings.ToValidUTF8(string(content), "\uFFFD")
	header, message, _ := strings.Cut(text, "\n\n")
	commit := Commit{ID: id.String(), Message: message}
	for line := range strings.SplitSeq(header, "\n") {
		key, value, _ := strings.Cut(line, " ")
		switch key {
		case "tree":
			commit.Tree = tree.ID(plumbing.NewHash(value))
		case "parent":
			if !r.shallow[id] {
				commit.Parents = append(commit.Parents, value)
			}
		case "author":
			commit.Author, _, _ = strings.Cut(value, " <")
		case "committer":
			commit.Time = parseTime(value)
		}
	}
	return commit
}

// timestampBits caps a time before the year 9999, after which it has no JSON form.
const timestampBits = 38

// parseTime reads the time in "Name <email> seconds zone". It is zero if there is none.
func parseTime(signature string) time.Time {
	afterEmail := signature[strings.LastIndexByte(signature, '>')+1:]
	timestamp, _, _ := strings.Cut(strings.TrimSpace(afterEmail), " ")
	seconds, _ := strconv.ParseInt(timestamp, 10, timestampBits) // Out of range, it returns the limit.
	if seconds <= 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}
