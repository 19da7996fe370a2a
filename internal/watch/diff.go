package watch

import (
	"fmt"

	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/version"
)

// maxListedCommits bounds a stored change set. The count stays exact.
const maxListedCommits = 1000

// Diff returns the change set between two revisions.
func Diff(repo *gitrepo.Repo, from, to string, build inputs.Build, rules inputs.Rules) (plan.ChangeSet, error) {
	older, newer, err := resolveRange(repo, from, to)
	if err != nil {
		return plan.ChangeSet{}, err
	}
	return changeSet(repo, inputs.NewJudge(repo, rules), older, newer, build, build)
}

func resolveRange(repo *gitrepo.Repo, from, to string) (older, newer gitrepo.Commit, err error) {
	if older, err = repo.Resolve(from); err == nil {
		newer, err = repo.Resolve(to)
	}
	return older, newer, err
}

func changeSet(repo *gitrepo.Repo, judge *inputs.Judge, from, to gitrepo.Commit, fromBuild, toBuild inputs.Build) (plan.ChangeSet, error) {
	verdict, err := judge.Review(inputs.Side{Tree: from.Tree, Build: fromBuild}, inputs.Side{Tree: to.Tree, Build: toBuild})
	if err != nil {
		return plan.ChangeSet{}, err
	}
	commits, partial, err := repo.Between(from, to)
	if partial {
		verdict.Notify(inputs.Notice{Code: "shallow", Message: "The clone is shallow, so the list of commits may be wrong. The verdict does not depend on it."})
	}
	set := plan.ChangeSet{Verdict: verdict, Commits: []plan.Change{}, CommitCount: len(commits)}
	for _, commit := range commits[:min(len(commits), maxListedCommits)] {
		set.Commits = append(set.Commits, ChangeOf(commit))
	}
	return set, err
}

// Step is one verdict of a replay.
type Step struct {
	From    string         `json:"from"`
	To      string         `json:"to"`
	Verdict inputs.Outcome `json:"verdict"`
	Reason  inputs.Reason  `json:"reason"`
	Summary string         `json:"summary"`
	// Label is the newer commit's subject, or its tag.
	Label string `json:"label"`
}

type stop struct {
	gitrepo.Commit
	label string
}

// Replay returns a verdict for each first-parent commit between two revisions, or for each version tag.
func Replay(repo *gitrepo.Repo, from, to string, byTags bool, build inputs.Build, rules inputs.Rules) ([]Step, error) {
	older, newer, err := resolveRange(repo, from, to)
	if err != nil {
		return nil, err
	}
	var stops []stop
	if byTags {
		stops, err = tagStops(repo, stop{older, from}, stop{newer, to})
	} else {
		var chain []gitrepo.Commit
		chain, err = repo.FirstParents(older, newer)
		for _, commit := range chain {
			stops = append(stops, stop{commit, commit.Subject()})
		}
	}
	if err != nil {
		return nil, err
	}
	judge, steps := inputs.NewJudge(repo, rules), []Step{}
	for i := 1; i < len(stops); i++ {
		verdict, err := judge.Compare(inputs.Side{Tree: stops[i-1].Tree, Build: build}, inputs.Side{Tree: stops[i].Tree, Build: build})
		if err != nil {
			return nil, fmt.Errorf("at %s: %w", stops[i].ID, err)
		}
		steps = append(steps, Step{From: stops[i-1].ID, To: stops[i].ID, Verdict: verdict.Outcome, Reason: verdict.Reason, Summary: verdict.Summary, Label: stops[i].label})
	}
	return steps, nil
}

// tagStops goes by the order of versions, as release tags often sit on side
// branches. An end that is not a version bounds the tags by ancestry.
func tagStops(repo *gitrepo.Repo, from, to stop) ([]stop, error) {
	if repo.IsShallow() {
		return nil, repo.ErrShallow("it may lack version tags")
	}
	lowest, _ := version.Parse(from.label)
	highest, _ := version.Parse(to.label)
	stops := []stop{from}
	for _, tag := range version.Among(repo.TagNames()) {
		if !lowest.IsZero() && tag.Compare(lowest) <= 0 || !highest.IsZero() && tag.Compare(highest) > 0 {
			continue
		}
		commit, _, err := repo.Tag(tag.String())
		if err != nil {
			return nil, err
		}
		if lowest.IsZero() {
			if ahead, _, err := repo.Between(from.Commit, commit); err != nil {
				return nil, err
			} else if len(ahead) == 0 || commit.Time.Before(from.Time) {
				continue
			}
		}
		if highest.IsZero() {
			if behind, _, err := repo.Between(commit, to.Commit); err != nil {
				return nil, err
			} else if len(behind) == 0 && commit.ID != to.ID {
				continue
			}
		}
		stops = append(stops, stop{commit, tag.String()})
	}
	return stops, nil
}
