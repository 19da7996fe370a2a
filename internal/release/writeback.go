package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/runner"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
	"github.com/holdfast-release/holdfast/internal/writeback"
)

// sharesLeadTag reports whether a component's git tag is the lead's, which is made only after the write-back.
func sharesLeadTag(project *config.Project, c *config.Component) bool {
	return !c.Lead && project.WriteBack.InLead() && c.Repository.Key() == project.WriteBack.Repository.Key()
}

// supersededBy returns the higher release that a write-back outside the lead would undo, or "".
// The lead has a branch for each line, but another repository has one for all.
func (s *Service) supersededBy(ctx context.Context, project *config.Project, name string) (string, error) {
	v, err := version.Parse(name)
	if err != nil || project.WriteBack.InLead() {
		return "", err
	}
	history, err := s.Store.History(ctx, project.Name)
	if err != nil {
		return "", runner.Storage(err)
	}
	published := history.Below(version.Version{})
	if len(published) == 0 || published[0].Version.Compare(v) <= 0 {
		return "", nil
	}
	return published[0].Version.String(), nil
}

// editRequest is as much of a write-back as its edit needs.
// In the lead, that goes on the planned commit, as the result is what gets tagged.
func editRequest(project *config.Project, p *plan.Plan, m matrix.Matrix) writeback.Request {
	w := project.WriteBack
	request := writeback.Request{
		Repository: w.Repository,
		Files:      w.Files,
		Matrix:     withLeadByTag(m),
		Via:        w.Via,
		Branch:     p.WriteBack.Branch,
	}
	if lead := p.Lead(); lead != nil && w.InLead() {
		request.Base = lead.Commit
	}
	return request
}

// withLeadByTag drops the lead's digest. Its image is built from the pinned files, so they can only name its tag.
func withLeadByTag(m matrix.Matrix) matrix.Matrix {
	m.Components = slices.Clone(m.Components)
	for i, c := range m.Components {
		if c.Lead {
			m.Components[i] = matrix.Component{
				Name: c.Name, Image: c.Image, Tag: m.Version, ConfigKey: c.ConfigKey, FormerImages: c.FormerImages, Lead: true,
			}
		}
	}
	return m
}

func (r *run) writeBackRequest(ctx context.Context, step *plan.Step) writeback.Request {
	request := editRequest(r.project, &r.Plan, matrixSoFar(r.project, r.Release))
	// With the plan's id in the name, a new plan never meets an old one's pull request.
	request.OwnBranch = fmt.Sprintf("holdfast/%s-%s-%.8s-%d", r.Project, r.Version, r.Plan.ID, r.ID)
	// A lead that --from or --ref names by commit need not be at its branch's head.
	request.Detached = request.Base != "" && (r.Request.From != "" || r.Plan.Lead().Ref != request.Branch)
	request.Title = fmt.Sprintf("Release %s %s", r.Project, r.Version)
	request.Body = fmt.Sprintf("Holdfast opened this for the plan `%s`. It points the image references at %s.\n\n"+
		"The release waits until it is merged.", r.Plan.ID, r.Version)
	request.Time = r.CreatedAt
	request.OnPush = func(push writeback.Push) error {
		step.Diff = push.Diff
		return r.record(ctx, event.GitPushed, fmt.Sprintf("%s of %s is at %s", push.Branch, request.Repository, push.Commit))
	}
	return request
}

// writeBack takes the write-back's step.
func (r *run) writeBack(ctx context.Context, step *plan.Step) error {
	w := r.project.WriteBack
	if w == nil || !r.service.WriteBack.CanWrite(w) {
		return errors.New("the plan has a write-back that the configuration can no longer make")
	}
	higher, err := r.service.supersededBy(ctx, r.project, r.Version)
	if err != nil {
		return err
	}
	if higher != "" {
		if err := r.service.closePullRequest(ctx, r.project, step); err != nil {
			return err
		}
		return r.finish(ctx, step, "left out: the files follow "+higher+", which is higher")
	}

	request := r.writeBackRequest(ctx, step)
	var result writeback.Result
	if step.PullRequest == 0 {
		result, err = r.service.WriteBack.Write(ctx, request)
	} else {
		result, err = r.service.WriteBack.Follow(ctx, request, step.PullRequest)
	}
	step.Diff = cmp.Or(result.Diff, step.Diff)
	if moved, ok := errors.AsType[*writeback.MovedError](err); ok {
		return fault.Refused.Errorf("%s of %s is at %.10s, which differs from the planned %.10s "+
			"by more than the write-back; plan the lead again with \"holdfast replan %s\"",
			moved.Branch, r.Plan.Lead().Name, moved.Found, moved.Base, r.Version)
	}
	if err != nil {
		return err
	}
	if result.Outcome == writeback.Proposed {
		return r.awaitMerge(ctx, step, result)
	}
	if w.InLead() {
		step.Commit = result.Commit
	}
	return r.finish(ctx, step, describeWriteBack(request, result))
}

func (r *run) awaitMerge(ctx context.Context, step *plan.Step, result writeback.Result) error {
	isFirstLook := step.PullRequest == 0
	step.PullRequest = result.Pull.Number
	step.URL = result.Pull.URL
	waited := wait(step, "waiting for "+step.URL+" to be merged")
	if limit := r.project.WriteBack.Timeout; !isFirstLook && waited > limit {
		return fmt.Errorf("%s was not merged within %s: merge it, then retry the release", step.URL, limit)
	}
	return r.recordIf(ctx, result.Opened, event.PullRequestOpened, step.URL)
}

func describeWriteBack(request writeback.Request, result writeback.Result) string {
	switch result.Outcome {
	case writeback.Committed:
		return "committed to " + request.Branch
	case writeback.CommittedDetached:
		return fmt.Sprintf("committed to %s, as %s has moved on", request.OwnBranch, request.Branch)
	case writeback.Merged:
		return "merged in " + result.Pull.URL
	case writeback.MergedDetached:
		return fmt.Sprintf("merged in %s; %s has moved on, so the lead is tagged on the pull request's own commit",
			result.Pull.URL, request.Branch)
	}
	return "the files already name this release"
}

// closePullRequest closes the pull request of a write-back's step, if there is such a step and it has one.
func (s *Service) closePullRequest(ctx context.Context, project *config.Project, step *plan.Step) error {
	if step == nil || step.PullRequest == 0 || project.WriteBack == nil {
		return nil
	}
	return s.WriteBack.Close(ctx, project.WriteBack.Repository, step.PullRequest)
}

// abandonWriteBack tidies up after a write-back that is given up. If it cannot, the pull request is merely stale.
func (s *Service) abandonWriteBack(ctx context.Context, project *config.Project, r *store.Release) {
	step := r.Progress.Step(plan.WriteBackStep, "")
	if err := s.closePullRequest(ctx, project, step); err != nil {
		step.Detail = "its pull request is still open: " + err.Error()
	}
}
