package writeback

import (
	"context"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// push moves a branch from old to the draft. If the branch is at neither, it returns where it is instead.
func (d *draft) push(ctx context.Context, branch, old string) (instead string, err error) {
	instead, err = d.repo.Push(ctx, branch, old, d.commit)
	if instead == d.commit.ID {
		return "", nil
	}
	if err != nil || instead != "" {
		return instead, err
	}
	return "", d.OnPush(Push{Branch: branch, Commit: d.commit.ID, Diff: d.edit.Diff})
}

func (d *draft) commitToBranch(ctx context.Context) (Result, error) {
	instead, err := d.push(ctx, d.Branch, d.edit.base.ID)
	if err != nil {
		return Result{}, err
	}
	switch {
	case instead == "" || d.wasPushedEarlier():
		return Result{Outcome: Committed, Commit: d.commit.ID}, nil
	case d.Base == "":
		// The next try starts from the new head.
		return Result{}, fault.Unavailable.Errorf("%s moved during the write-back", d.Branch)
	case !d.Detached:
		return Result{}, &MovedError{Branch: d.Branch, Base: d.edit.base.ID, Found: instead}
	}
	return d.commitAside(ctx)
}

func (d *draft) commitAside(ctx context.Context) (Result, error) {
	if _, err := d.push(ctx, d.OwnBranch, ""); err != nil {
		return Result{}, err
	}
	return Result{Outcome: CommittedDetached, Commit: d.commit.ID}, nil
}

// wasPushedEarlier reports whether an earlier try pushed the draft, and others have built on it since.
func (d *draft) wasPushedEarlier() bool {
	_, err := d.repo.Commit(d.commit.ID)
	return err == nil
}
