package release

import (
	"cmp"
	"context"
	"fmt"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/forge"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/plan"
)

// writer carries out a write-back.
type writer struct {
	*run
	*config.WriteBack
	step *plan.Step
	edit
	draft gitrepo.Draft
}

func (r *run) writeBack(ctx context.Context, step *plan.Step) error {
	w := &writer{run: r, WriteBack: r.project.WriteBack, step: step}
	if w.WriteBack == nil || w.Via == config.ViaPullRequest && w.GitHub == nil {
		return fmt.Errorf("the plan has a write-back that the configuration can no longer make")
	}
	higher, err := r.supersededBy(ctx, r.project, r.Version)
	if err == nil && higher != "" && step.PullRequest != 0 && w.GitHub != nil {
		err = w.GitHub.ClosePull(ctx, step.PullRequest)
	}
	switch {
	case err != nil:
		return err
	case higher != "":
		return r.finish(ctx, step, "left out: the files follow "+higher+", which is higher")
	case step.PullRequest != 0:
		return w.awaitMerge(ctx)
	}
	return w.withDraft(ctx, func(repo *gitrepo.Repo) error {
		if step.Diff = cmp.Or(w.diff, step.Diff); len(w.files) == 0 {
			return r.finish(ctx, step, "the files already name this release")
		}
		if w.Via == config.ViaCommit {
			return w.commit(ctx, repo)
		}
		return w.propose(ctx, repo)
	})
}

func (w *writer) branch() string { return w.Release.Plan.WriteBack.Branch }
func (w *writer) title() string  { return fmt.Sprintf("Release %s %s", w.Project, w.Version) }

// ownBranch has the plan's id, so that a new plan never meets an old one's pull request.
func (w *writer) ownBranch() string {
	return fmt.Sprintf("holdfast/%s-%s-%.8s-%d", w.Project, w.Version, w.Release.Plan.ID, w.Release.ID)
}

// detached reports whether the lead is released from a commit that was asked for by name, and not from its branch's head.
func (w *writer) detached() bool {
	return w.InLead() && (w.Release.Request.From != "" || w.Release.Plan.Lead().Ref != w.branch())
}

func (w *writer) withDraft(ctx context.Context, use func(*gitrepo.Repo) error) error {
	return w.Mirrors.With(ctx, w.Source, func(repo *gitrepo.Repo) (err error) {
		if w.edit, err = prepareEdit(repo, w.project, &w.Release.Plan, w.Progress.Entries(w.Release.Plan)); err != nil {
			return err
		}
		if w.draft, err = repo.Draft(w.base, w.files, w.title()+"\n\nPoint the image references at this release.\n", w.CreatedAt); err != nil {
			return err
		}
		return use(repo)
	})
}

// push returns where the branch is if that is neither old nor the draft.
func (w *writer) push(ctx context.Context, repo *gitrepo.Repo, branch, old string) (instead string, err error) {
	if instead, err = repo.Push(ctx, branch, old, w.draft); instead == w.draft.ID {
		return "", nil
	}
	if err != nil || instead != "" {
		return instead, err
	}
	return "", w.save(ctx, "git.push", fmt.Sprintf("%s of %s is at %s", branch, w.Source, w.draft.ID))
}

func (w *writer) commit(ctx context.Context, repo *gitrepo.Repo) error {
	instead, err := w.push(ctx, repo, w.branch(), w.base.ID)
	// The draft is known here only if an earlier try pushed it, and others have built on it since.
	_, unknown := repo.Commit(w.draft.ID)
	switch {
	case err != nil:
	case instead == "" || unknown == nil:
		return w.settle(ctx, w.draft.ID, "committed to "+w.branch())
	case !w.InLead():
		err = fault.Unavailable.Errorf("%s moved during the write-back", w.branch())
	case !w.detached():
		err = w.moved(instead)
	default:
		if _, err = w.push(ctx, repo, w.ownBranch(), ""); err == nil {
			return w.settle(ctx, w.draft.ID, fmt.Sprintf("committed to %s, as %s has moved on", w.ownBranch(), w.branch()))
		}
	}
	return err
}

func (w *writer) propose(ctx context.Context, repo *gitrepo.Repo) error {
	if _, err := w.push(ctx, repo, w.ownBranch(), ""); err != nil {
		return err
	}
	body := fmt.Sprintf("Holdfast opened this for the plan `%s`. It points the image references at %s.\n\nThe release waits until it is merged.", w.Release.Plan.ID, w.Version)
	pull, made, err := w.GitHub.OpenPull(ctx, forge.Proposal{Branch: w.ownBranch(), Base: w.branch(), Title: w.title(), Body: body})
	if err != nil {
		return err
	}
	w.step.PullRequest, w.step.URL = pull.Number, pull.URL
	w.wait(w.step, "waiting for "+pull.URL+" to be merged")
	return w.saveIf(ctx, made, "github.pull-request", pull.URL)
}

func (w *writer) awaitMerge(ctx context.Context) error {
	pull, err := w.GitHub.Pull(ctx, w.step.PullRequest)
	switch {
	case err != nil:
		return err
	case pull.MergeCommit == "" && !pull.Open:
		return fault.Refused.Errorf("%s was closed without being merged: reopen it and retry the release", pull.URL)
	case pull.MergeCommit == "":
		if w.wait(w.step, "waiting for "+pull.URL+" to be merged") > w.Timeout {
			return fmt.Errorf("%s was not merged within %s: merge it, then retry the release", pull.URL, w.Timeout)
		}
		return nil
	case !w.InLead():
		return w.settle(ctx, "", "merged in "+pull.URL)
	}
	return w.withDraft(ctx, func(repo *gitrepo.Repo) error {
		switch merged, err := repo.Commit(pull.MergeCommit); {
		case fault.KindOf(err) == fault.NotFound:
			return fault.Unavailable.Errorf("the merge of %s is not in the repository yet", pull.URL)
		case err != nil:
			return err
		case merged.Tree == w.draft.Tree:
			return w.settle(ctx, merged.ID, "merged in "+pull.URL)
		case w.detached() && pull.Head == w.draft.ID:
			return w.settle(ctx, w.draft.ID, fmt.Sprintf("merged in %s; %s has moved on, so the lead is tagged on the pull request's own commit", pull.URL, w.branch()))
		}
		return w.moved(pull.MergeCommit)
	})
}

func (w *writer) moved(commit string) error {
	return fault.Refused.Errorf("%s of %s is at %.10s, which differs from the planned %.10s by more than the write-back; plan the lead again with \"holdfast replan %s\"",
		w.branch(), w.Release.Plan.Lead().Name, commit, w.base.ID, w.Version)
}

func (w *writer) settle(ctx context.Context, commit, detail string) error {
	if w.InLead() {
		w.step.Commit = commit
	}
	return w.finish(ctx, w.step, detail)
}
