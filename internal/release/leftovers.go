package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/forge"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
)

// tidyTimeout bounds each part of the look for leftovers, so that a host that hangs cannot hold up the way back.
const tidyTimeout = 20 * time.Second

// notTidied is stored with the end of a release, and stays only if the process dies before it has tidied up.
var notTidied = plan.Leftover{
	Kind:        plan.LeftWriteBack,
	Message:     "Holdfast has not yet looked for a write-back or a GitHub release.",
	Undo:        "Run the same command again.",
	Unconfirmed: true,
	Retry:       true,
}

// leftover says where a thing is or, after an error, that it may be there.
func leftover(kind plan.LeftoverKind, what, where, undo string, err error) plan.Leftover {
	if err != nil {
		where = "may be there; it could not be checked: " + fault.Redact(err.Error())
	}
	return plan.Leftover{Kind: kind, Message: what + " " + where + ".", Undo: undo, Unconfirmed: err != nil}
}

// untidy is what Holdfast failed to close or to mark. Without credentials, a repeat would fail too.
func untidy(kind plan.LeftoverKind, what, undo string, err error) plan.Leftover {
	return plan.Leftover{
		Kind:        kind,
		Message:     what + ": " + fault.Redact(err.Error()) + ".",
		Undo:        undo,
		Unconfirmed: true,
		Retry:       !errors.Is(err, forge.ErrUnsupported),
	}
}

// writeBackLeft closes a release's pull request, and lists what its write-back has left in the repository.
func (e *engine) writeBackLeft(ctx context.Context, r *store.Release) (left []plan.Leftover) {
	step := r.Progress.Step(plan.WriteBackStep, "")
	if step == nil || !step.MayHaveWritten {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, tidyTimeout)
	defer cancel()
	w := r.Plan.WriteBack
	pull, err := e.closePull(ctx, r)
	if err != nil {
		what := "The write-back's pull request " + cmp.Or(step.URL, "from "+ownBranch(r)) + " could not be closed"
		left = append(left, untidy(plan.LeftPullRequest, what, "Close it, or revert it if it was merged.", err))
	}
	pushed, err := e.outside.Find(ctx, e.writeBackRequest(r))
	step.Landed = cmp.Or(step.Landed, pull.MergeCommit, pushed.Commit)
	what := fmt.Sprintf("The write-back to %s of %s", w.Branch, w.Repo)
	const pinAgain = `pin the files to another release with "holdfast pin FILE --release VERSION".`
	switch {
	case step.Landed != "":
		where := fmt.Sprintf("stays as the commit %s, which points the files at %s", step.Landed, r.Version)
		undo := fmt.Sprintf(`Run "git revert %s" there (with -m 1 for a merge), or %s`, step.Landed, pinAgain)
		// After an error here, the advice for the usual case stands.
		if higher, _ := e.follows(ctx, &r.Plan); higher != "" {
			undo = "Leave it: the files now follow " + higher + "."
		}
		left = append(left, leftover(plan.LeftWriteBack, what, where, undo, nil))
	case step.Status == plan.Done && step.PullRequest != 0 && !r.Plan.WritesBackToLead() && w.Follows == "":
		// An older binary kept no commit of a merge.
		undo := "If it was merged, " + pinAgain
		left = append(left, leftover(plan.LeftWriteBack, what, "was proposed in "+step.URL, undo, nil))
	case err != nil:
		left = append(left, leftover(plan.LeftWriteBack, what, "", "If the files name "+r.Version+", "+pinAgain, err))
	}
	if pushed.OwnBranch && step.Landed == "" {
		undo := fmt.Sprintf("It is harmless. To remove it: git push --delete %s %s", w.Repo, ownBranch(r))
		left = append(left, leftover(plan.LeftBranch, "The write-back's branch "+ownBranch(r), "is in "+w.Repo, undo, nil))
	}
	return left
}

// retract marks a release's GitHub release as one not to use, and stores the release with its leftovers.
func (e *engine) retract(ctx context.Context, r *store.Release, by access.Actor, warning string) error {
	retraction := forge.Retraction{Tag: r.Version, Mark: string(r.State), Warning: warning}
	history, v, err := e.historyAround(ctx, r)
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, tidyTimeout)
	defer cancel()
	hosted := e.leadForge(&r.Plan)
	url, made, err := hosted.RetractRelease(limited, retraction)
	// GitHub would choose the next latest by date, which may be a hotfix of an older line.
	if latest := latestFinal(history); url != "" && err == nil && !latest.IsZero() && isLatest(history, v) {
		err = hosted.MakeLatest(limited, latest.String())
	}
	switch {
	case err != nil:
		what := fmt.Sprintf("The GitHub release %s could not be taken out of use as %s", r.Version, retraction.Mark)
		left := untidy(plan.LeftForgeRelease, what, "Mark it as a pre-release on GitHub, or delete it.", err)
		r.Progress.Leftovers = append(r.Progress.Leftovers, left)
	case url != "":
		where := "stays as a pre-release, marked as " + retraction.Mark
		left := leftover(plan.LeftForgeRelease, "The GitHub release "+url, where, "To remove it, delete it on GitHub.", nil)
		r.Progress.Leftovers = append(r.Progress.Leftovers, left)
	}
	kept := entry{Release: r, byCommand: true}
	if made {
		kept.event = eventOf(r, by, event.ForgeReleaseMarked, url)
	}
	return e.ledger.Keep(ctx, kept)
}

// latestFinal returns the highest final that is published, or the zero version.
func latestFinal(history plan.History) version.Version {
	for _, past := range history.Below(version.Version{}) {
		if past.Version.IsFinal() {
			return past.Version
		}
	}
	return version.Version{}
}
