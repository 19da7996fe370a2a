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
