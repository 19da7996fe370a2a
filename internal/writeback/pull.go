package writeback

import (
	"context"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/forge"
)

func (d *draft) propose(ctx context.Context, hosted forge.Repo) (Result, error) {
	if _, err := d.push(ctx, d.OwnBranch, ""); err != nil {
		return Result{}, err
	}
	proposal := forge.Proposal{Branch: d.OwnBranch, Base: d.Branch, Title: d.Title, Body: d.Body}
	pull, opened, err := hosted.OpenPull(ctx, proposal)
	if err != nil {
		return Result{}, err
	}
	return Result{Outcome: Proposed, Pull: pull, Opened: opened}, nil
}

// Follow looks at the pull request that Write opened.
func (s *Service) Follow(ctx context.Context, request Request, number int) (Result, error) {
	pull, err := s.Repos.Forge(request.Repository).Pull(ctx, number)
	switch {
	case err != nil:
		return Result{}, err
	case pull.MergeCommit == "" && !pull.Open:
		return Result{}, fault.Refused.Errorf("%s was closed without being merged: reopen it and retry the release", pull.URL)
	case pull.MergeCommit == "":
		return Result{Outcome: Proposed, Pull: pull}, nil
	case request.Base == "":
		return Result{Outcome: Merged, Pull: pull}, nil
	}
	var result Result
	err = s.withDraft(ctx, request, func(d *draft) (err error) {
		result, err = d.checkMerge(pull)
		return err
	})
	return result, err
}

// checkMerge finds the commit that is exactly the base and the edit.
func (d *draft) checkMerge(pull forge.Pull) (Result, error) {
	merged, err := d.repo.Commit(pull.MergeCommit)
	switch {
	case fault.KindOf(err) == fault.NotFound:
		return Result{}, fault.Unavailable.Errorf("the merge of %s is not in the repository yet", pull.URL)
	case err != nil:
		return Result{}, err
	case merged.Tree == d.commit.Tree:
		return Result{Outcome: Merged, Commit: merged.ID, Pull: pull}, nil
	case d.Detached && pull.Head == d.commit.ID:
		return Result{Outcome: MergedDetached, Commit: d.commit.ID, Pull: pull}, nil
	}
	return Result{}, &MovedError{Branch: d.Branch, Base: d.edit.base.ID, Found: pull.MergeCommit}
}

// CanWrite reports whether a write-back's forge offers what its "via" needs.
func (s *Service) CanWrite(w *config.WriteBack) bool {
	return w.Via != config.ViaPullRequest || s.Repos.Forge(w.Repository).Supports(forge.PullRequests)
}
