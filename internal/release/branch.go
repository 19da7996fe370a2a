package release

import (
	"context"
	"fmt"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/forge"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/runner"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
)

// follows returns the higher release that a write-back would take its branch back from, or "".
// A release counts from its first write to the branch, as its lead may take hours more.
func (e *engine) follows(ctx context.Context, p *plan.Plan) (string, error) {
	v, err := version.Parse(p.Version)
	if err != nil {
		return "", err
	}
	history, err := e.ledger.History(ctx, p.Project)
	if err != nil {
		return "", runner.Storage(err)
	}
	for _, past := range history {
		if past.Version.Compare(v) <= 0 {
			break
		}
		sharesBranch := past.WriteBackKey == p.WriteBackKey()
		// The lead usually has a branch for each line. Another repository has one for all, whoever pinned it.
		if past.State == plan.Published && (sharesBranch || !p.WritesBackToLead()) {
			return past.Version.String(), nil
		}
		if !past.State.IsUnfinished() || !sharesBranch {
			continue
		}
		higher, err := e.ledger.Release(ctx, p.Project, past.Version)
		if err != nil {
			return "", runner.Storage(err)
		}
		if step := higher.Progress.Step(plan.WriteBackStep, ""); step.MayHaveWritten || step.Status == plan.Done {
			return higher.Version, nil
		}
	}
	return "", nil
}

// closeLowerPulls closes the pull requests of lower releases for the same branch, as a later merge would take it back.
func (r *run) closeLowerPulls(ctx context.Context) error {
	history, v, err := r.historyAround(ctx, r.Release)
	if err != nil {
		return err
	}
	for _, past := range history {
		if past.Version.Compare(v) >= 0 || !past.State.IsUnfinished() || past.WriteBackKey != r.WriteBackKey {
			continue
		}
		lower, err := r.ledger.Release(ctx, r.Project, past.Version)
		if err != nil {
			return runner.Storage(err)
		}
		if _, err := r.closePull(ctx, lower); err != nil {
			return fmt.Errorf("closing the pull request of %s: %w", lower.Version, err)
		}
	}
	return nil
}

// closePull closes a release's pull request, and returns it as it then is. Its number is 0 if there is none.
func (e *engine) closePull(ctx context.Context, r *store.Release) (pull forge.Pull, err error) {
	step := r.Progress.Step(plan.WriteBackStep, "")
	if step == nil || !step.MayHaveWritten || step.Status == plan.Done || r.Plan.WriteBack.Via != config.ViaPullRequest {
		return forge.Pull{}, nil
	}
	hosted := e.outside.Forge(e.live.Repository(r.Plan.Targets.WriteBack.Repository))
	number := step.PullRequest
	if number == 0 {
		// The answer to its opening may have been lost.
		if pull, err = hosted.FindPull(ctx, ownBranch(r)); pull.Number == 0 || err != nil {
			return forge.Pull{}, err
		}
		number = pull.Number
	}
	if err := hosted.ClosePull(ctx, number); err != nil {
		return forge.Pull{}, err
	}
	return hosted.Pull(ctx, number)
}
