package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/forge"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/notes"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/version"
	"github.com/holdfast-release/holdfast/internal/watch"
)

// history returns the project's releases and this one's version.
func (r *run) history(ctx context.Context) (plan.History, version.Version, error) {
	history, err := r.Store.History(ctx, r.Project)
	if err != nil {
		return nil, version.Version{}, fmt.Errorf("%w: %w", errStorage, err)
	}
	v, err := version.Parse(r.Version)
	return history, v, err
}

// writeNotes compares a final with the previous final, and a candidate with whatever came before it.
func (r *run) writeNotes(ctx context.Context) error {
	history, v, err := r.history(ctx)
	if err != nil || r.Progress.Notes != "" {
		return err
	}
	earlier := slices.DeleteFunc(history.Below(v), func(p plan.Past) bool { return v.IsFinal() && !p.Version.IsFinal() })
	var since plan.Past
	if len(earlier) > 0 {
		since = earlier[0]
	}
	var sections []notes.Section
	for _, entry := range r.Progress.Entries(r.Release.Plan) {
		section := notes.Section{Component: entry.Component, RepoURL: r.Release.Plan.Component(entry.Name).RepoURL}
		component, err := r.project.Component(entry.Name)
		if err == nil {
			err = r.Mirrors.With(ctx, component.Source, func(repo *gitrepo.Repo) error {
				before, found := since.Entry(entry.Name)
				if !found {
					tags := slices.DeleteFunc(repo.TagNames(), func(tag string) bool {
						parsed, _ := version.Parse(tag)
						return v.IsFinal() && !parsed.IsFinal()
					})
					before.Tag, _ = history.BaselineTag(tags, v)
					before.Commit = "refs/tags/" + before.Tag
				}
				section.Since, section.Kept = before.Tag, before.Tag == entry.Tag || before.Digest == entry.Digest
				section.Commits, err = mainline(repo, cmp.Or(before.Reviewed, before.Commit), entry.Reviewed)
				return err
			})
		}
		if err != nil {
			return fmt.Errorf("%s: writing the notes: %w", entry.Name, err)
		}
		sections = append(sections, section)
	}
	r.Progress.Notes = notes.Render(since.Version.String(), sections)
	return nil
}

// mainline lists the first-parent commits, newest first: one for each pull request. With no commit to start from, there are none.
func mainline(repo *gitrepo.Repo, from, to string) (changes []plan.Change, err error) {
	older, olderErr := repo.Resolve(from)
	newer, newerErr := repo.Resolve(to)
	if err := errors.Join(olderErr, newerErr); fault.KindOf(err) == fault.NotFound || err != nil && repo.IsShallow() {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	commits, _, err := repo.Between(older, newer)
	byID := map[string]gitrepo.Commit{}
	for _, commit := range commits {
		byID[commit.ID] = commit
	}
	for commit, ok := byID[newer.ID]; ok; commit, ok = byID[append(commit.Parents, "")[0]] {
		changes = append(changes, watch.ChangeOf(commit))
	}
	return changes, err
}

func (r *run) announce(ctx context.Context, step *plan.Step) error {
	lead := r.project.Lead()
	if lead == nil || lead.GitHub == nil {
		return errors.New("the plan has a GitHub release that the configuration can no longer make")
	}
	history, v, err := r.history(ctx)
	if err != nil {
		return err
	}
	// A hotfix on an older line must not take the badge from a newer final.
	superseded := slices.ContainsFunc(history.Below(version.Version{}), func(p plan.Past) bool { return p.Version.IsFinal() && p.Version.Compare(v) > 0 })
	url, made, err := lead.GitHub.CreateRelease(ctx, forge.Release{Tag: r.Version, Notes: r.Progress.Notes, Prerelease: !v.IsFinal(), Latest: v.IsFinal() && !superseded})
	if err == nil {
		err = r.saveIf(ctx, made, "github.release", url)
	}
	if err != nil {
		return err
	}
	step.URL = url
	return r.finish(ctx, step, "announced at "+url)
}
