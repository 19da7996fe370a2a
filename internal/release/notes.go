package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/notes"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/version"
	"github.com/holdfast-release/holdfast/internal/watch"
)

// notesFollow reports whether the notes of v may start at an earlier version.
// A final is compared with a final, and a candidate with whatever came before it.
func notesFollow(v, earlier version.Version) bool { return !v.IsFinal() || earlier.IsFinal() }

// previousForNotes returns the release at which the notes of v start; the zero one if there is none.
func previousForNotes(history plan.History, v version.Version) plan.Past {
	for _, past := range history.Below(v) {
		if notesFollow(v, past.Version) {
			return past
		}
	}
	return plan.Past{}
}

// writeNotes fills in the release's notes, once.
func (r *run) writeNotes(ctx context.Context) error {
	history, v, err := r.service.historyAround(ctx, r.Release)
	if err != nil || r.Progress.Notes != "" {
		return err
	}
	var sections []notes.Section
	for _, entry := range r.Progress.Entries(r.Plan) {
		section, err := r.notesSection(ctx, history, v, entry)
		if err != nil {
			return fmt.Errorf("%s: writing the notes: %w", entry.Name, err)
		}
		sections = append(sections, section)
	}
	r.Progress.Notes = notes.Render(previousForNotes(history, v).Version.String(), sections)
	return nil
}

func (r *run) notesSection(
	ctx context.Context, history plan.History, v version.Version, entry plan.Shipped,
) (notes.Section, error) {
	component, err := r.project.Component(entry.Name)
	if err != nil {
		return notes.Section{}, err
	}
	section := notes.Section{Component: entry.Component, RepoURL: r.Plan.Component(entry.Name).RepoURL}
	err = r.service.Repos.With(ctx, component.Repository, func(repo *gitrepo.Repo) (err error) {
		before, found := previousForNotes(history, v).Entry(entry.Name)
		if !found {
			before.Tag = previousTag(repo.TagNames(), history, v)
			before.Commit = "refs/tags/" + before.Tag
		}
		section.Since = before.Tag
		section.Kept = before.Tag == entry.Tag || before.Digest == entry.Digest
		section.Commits, err = mainline(repo, cmp.Or(before.Reviewed, before.Commit), entry.Reviewed)
		return err
	})
	return section, err
}

// previousTag stands in for the previous release, for a component that was not in it.
func previousTag(tags []string, history plan.History, v version.Version) string {
	tags = slices.DeleteFunc(tags, func(tag string) bool {
		parsed, _ := version.Parse(tag) // BaselineTag passes over a tag that is no version.
		return !notesFollow(v, parsed)
	})
	tag, _ := history.BaselineTag(tags, v)
	return tag
}

// mainline lists the first-parent commits, newest first: one for each pull request.
// With no commit to start from, there are none.
func mainline(repo *gitrepo.Repo, from, to string) (changes []plan.Change, err error) {
	older, olderErr := repo.Resolve(from)
	newer, newerErr := repo.Resolve(to)
	if err := errors.Join(olderErr, newerErr); err != nil {
		if fault.KindOf(err) == fault.NotFound || repo.IsShallow() {
			return nil, nil
		}
		return nil, err
	}
	commits, _, err := repo.Between(older, newer)
	byID := map[string]gitrepo.Commit{}
	for _, commit := range commits {
		byID[commit.ID] = commit
	}
	commit, inRange := byID[newer.ID]
	for inRange {
		changes = append(changes, watch.ChangeOf(commit))
		if len(commit.Parents) == 0 {
			break
		}
		commit, inRange = byID[commit.Parents[0]]
	}
	return changes, err
}
