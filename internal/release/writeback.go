package release

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/consumer"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/github"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/version"
)

// unbuilt stands, in a preview, for a digest that CI has yet to make.
var unbuilt = "sha256:" + strings.Repeat("0", 64)

// edit is the write-back's files on one commit.
type edit struct {
	base  gitrepo.Commit
	files map[string]string
	diff  string
}

// prepareEdit pins the files at the lead's planned commit, or at the head of another repository's branch.
func prepareEdit(repo *gitrepo.Repo, project *config.Project, p *plan.Plan, entries []plan.Shipped) (e edit, err error) {
	if lead := p.Lead(); project.WriteBack.InLead() && lead != nil {
		e.base, err = repo.Commit(lead.Commit)
	} else {
		e.base, err = repo.Branch(p.WriteBack.Branch)
	}
	if err != nil {
		return edit{}, err
	}
	m := matrixOf(project, p.Version, entries)
	for i, c := range m.Components {
		if c.Lead {
			// Its image is built from these very files, so they can only name its tag.
			m.Components[i] = matrix.Component{Name: c.Name, Image: c.Image, Tag: p.Version, ConfigKey: c.ConfigKey, FormerImages: c.FormerImages, Lead: true}
		}
	}
	originals := map[string]string{}
	e.files = map[string]string{}
	for _, file := range project.WriteBack.Files {
		content, err := repo.ReadFile(e.base, file.Path)
		if err != nil {
			return edit{}, err
		}
		originals[file.Path] = string(content)
		pinned, err := consumer.Pin(file.Path, cmp.Or(e.files[file.Path], string(content)), m, file.Options)
		if err != nil {
			return edit{}, err
		}
		if pinned.Text != string(content) {
			e.files[file.Path] = pinned.Text
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.files)) {
		e.diff += udiff.Unified("a/"+name, "b/"+name, originals[name], e.files[name])
	}
	return e, nil
}

// previewWriteBack tries the edit, so that a file that cannot be pinned stops the release before its first write.
func (s *Service) previewWriteBack(ctx context.Context, project *config.Project, p *plan.Plan, entries []plan.Shipped) error {
	w := project.WriteBack
	if w == nil {
		return nil
	}
	p.WriteBack = &plan.WriteBack{Repo: w.Source.String(), Via: w.Via}
	if w.Via == config.ViaPullRequest && w.GitHub == nil {
		p.Gaps = append(p.Gaps, plan.Problem{Code: "no-github", Message: "the write-back's pull request needs a token or an App: set HOLDFAST_GITHUB_TOKEN, or github in the configuration"})
	}
	higher, err := s.supersededBy(ctx, project, p.Version)
	if err != nil {
		return err
	}
	return s.Mirrors.With(ctx, w.Source, func(repo *gitrepo.Repo) error {
		p.WriteBack.Branch = cmp.Or(w.Branch, repo.DefaultBranch())
		if line, err := project.Line(p.Line); w.InLead() && err == nil {
			// A --ref that is a tag or a commit leaves the line's branch as the target.
			p.WriteBack.Branch = cmp.Or(line.BranchOf(project.Lead()), repo.DefaultBranch())
			if _, err := repo.Branch(p.Lead().Ref); err == nil {
				p.WriteBack.Branch = p.Lead().Ref
			}
		}
		if higher != "" {
			return nil
		}
		e, err := prepareEdit(repo, project, p, entries)
		if err == nil && len(e.files) > 0 && w.Via == config.ViaCommit {
			err = repo.CheckPush(p.WriteBack.Branch)
		}
		if err == nil && len(e.files) > 0 && w.InLead() {
			err = checkLeadTag(repo, project, p)
		}
		if kind := fault.KindOf(err); kind == fault.Invalid || kind == fault.NotFound {
			p.Conflicts, err = append(p.Conflicts, plan.Problem{Code: "write-back", Message: "the write-back cannot be made: " + err.Error()}), nil
		}
		p.WriteBack.Diff = e.diff
		return err
	})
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
		return "", fmt.Errorf("%w: %w", errStorage, err)
	}
	if published := history.Below(version.Version{}); len(published) > 0 && published[0].Version.Compare(v) > 0 {
		return published[0].Version.String(), nil
	}
	return "", nil
}

// sharesLeadTag reports whether a component's git tag is the lead's, which is made only after the write-back.
func sharesLeadTag(project *config.Project, c *config.Component) bool {
	return !c.Lead && project.WriteBack.InLead() && c.Source.Key() == project.WriteBack.Source.Key()
}

// checkLeadTag reports what would put the version's tag on a commit before the write-back's.
func checkLeadTag(repo *gitrepo.Repo, project *config.Project, p *plan.Plan) error {
	tagged, found, err := repo.Tag(p.Version)
	if err != nil {
		return err
	}
	// A tag on any other commit is a conflict already.
	if found && tagged.ID == p.Lead().Commit {
		return fault.Invalid.Errorf("the git tag %s of %s is already at %s, which lacks it; a tag never moves, so choose another version", p.Version, p.Lead().Name, tagged.ID)
	}
	for _, c := range project.Components {
		if planned := p.Component(c.Name); sharesLeadTag(project, c) && planned != nil && planned.Action == plan.Publish && planned.BuiltFromTag() {
			return fault.Invalid.Errorf("%s is built from the git tag that it shares with the lead, and that tag must wait for the write-back; give it \"via: promote\" or \"via: report\"", c.Name)
		}
	}
	return nil
}

// Expected returns the matrix that a plan would give, with zeros for the digests that are not built yet.
func Expected(project *config.Project, p plan.Plan) matrix.Matrix {
	return matrixOf(project, p.Version, expected(p))
}

// expected returns what a plan will ship, before anything is built.
func expected(p plan.Plan) (entries []plan.Shipped) {
	for _, c := range p.Components {
		var digest string
		if c.Action == plan.Publish {
			digest = cmp.Or(c.Digest, unbuilt)
		}
		entries = append(entries, c.Entry(digest))
	}
	return entries
}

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
	pull, made, err := w.GitHub.Propose(ctx, github.Proposal{Branch: w.ownBranch(), Base: w.branch(), Title: w.title(), Body: body})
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
