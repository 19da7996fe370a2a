package watch

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/plan"
)

var (
	squashSubject = regexp.MustCompile(`^(.*?)\s*\(#(\d{1,9})\)$`)
	mergeMessage  = regexp.MustCompile(`^Merge pull request #(\d{1,9}) from \S+\s+(.+)`)
)

// ChangeOf describes a commit, by the pull request that GitHub names in its message if there is one.
func ChangeOf(commit gitrepo.Commit) plan.Change {
	change := plan.Change{Commit: commit.ID, Subject: commit.Subject(), Author: commit.Author, Time: commit.Time}
	var number string
	if match := mergeMessage.FindStringSubmatch(commit.Message); match != nil {
		number, change.Subject = match[1], strings.TrimSpace(match[2])
	} else if match := squashSubject.FindStringSubmatch(change.Subject); match != nil {
		number, change.Subject = match[2], match[1]
	}
	change.PullRequest, _ = strconv.Atoi(number) // With no number it stays 0.
	return change
}
