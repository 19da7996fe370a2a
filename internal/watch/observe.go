package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/version"
)

// scope is what a look is for.
type scope struct {
	*Watcher
	project *config.Project
	line    *config.Line
	history plan.History
	version version.Version
	request plan.Request
	// from is the release whose digests are shipped again, or nil.
	from *plan.Past
	// watching is set for the watch's look, which asks nothing about the version's own tags.
	watching bool
}

// observation is one look at one component.
type observation struct {
	scope
	plan.Observed
	config *config.Component
	repo   *gitrepo.Repo
	judge  *inputs.Judge
	head   gitrepo.Commit
}

// describe returns what the configuration alone says of a component.
func describe(c *config.Component, line *config.Line) plan.Component {
	return plan.Component{
		Name: c.Name, Image: c.Image, Repo: c.Source.String(), RepoURL: c.WebURL, Ref: line.BranchOf(c),
		Via: c.Publish.Via, ConfigKey: c.ConfigKey, Build: c.Build, Lead: c.Lead,
	}
}

func (s scope) begin(repo *gitrepo.Repo, component *config.Component) *observation {
	o := &observation{scope: s, config: component, repo: repo, judge: inputs.NewJudge(repo, component.Rules())}
	o.Observed = plan.Observed{Component: describe(component, s.line), RepoKey: component.Source.Key(), RebuildsOnBase: component.BaseImage == plan.BaseRebuild}
	return o
}

func (s scope) observe(ctx context.Context, repo *gitrepo.Repo, component *config.Component) (plan.Observed, error) {
	o := s.begin(repo, component)
	looks := []func(context.Context) error{o.findHead, o.findBaseline, o.compare, o.findBases}
	if s.from != nil {
		looks = []func(context.Context) error{o.takeFromCandidate}
	}
	for _, look := range looks {
		if err := look(ctx); err != nil {
			return plan.Observed{}, err
		}
	}
	o.UnknownTags = s.history.UnknownTags(o.Name, repo.TagNames(), o.Baseline)
	o.Component = plan.Decide(o.Component, s.request, component.BaseImage)
	if release := s.history.WithdrawnWith(o.Digest); release != "" {
		o.Notify(inputs.Notice{Code: plan.WithdrawnDigest, Message: fmt.Sprintf("The image to reuse came with %s, which was withdrawn.", release), NeedsAcknowledgement: true})
	}
	if s.watching {
		return o.Observed, nil
	}
	o.Alias = s.project.AliasUnchanged == config.AliasFinal && s.version.IsFinal() && !o.Lead && (o.Action == plan.Reuse || o.MayKeepDigest())
	err := o.checkTargets(ctx)
	return o.Observed, cmp.Or(err, ctx.Err())
}

// takeFromCandidate stands where the candidate stood, whatever has been merged since.
func (o *observation) takeFromCandidate(context.Context) (err error) {
	entry, found := o.from.Entry(o.Name)
	if !found || imageref.Repository(entry.Image) != imageref.Repository(o.Image) {
		return fault.Refused.Errorf("%s has no image of it at %s, so it cannot be shipped from there", o.from.Version, o.Image)
	}
	o.Baseline, o.Commit, o.Build = &plan.Baseline{Release: o.from.Version.String(), Shipped: entry}, cmp.Or(entry.Reviewed, entry.Commit), entry.Build
	o.ChangeSet = plan.ChangeSet{Verdict: inputs.NewVerdict(inputs.Unchanged, plan.FromCandidate, "It is shipped as in "+o.Baseline.Release+"."), Commits: []plan.Change{}}
	if o.Ref = cmp.Or(o.Ref, o.repo.DefaultBranch()); o.Lead {
		o.head, err = o.repo.Commit(o.Commit)
	}
	return err
}

func (o *observation) side() inputs.Side { return inputs.Side{Tree: o.head.Tree, Build: o.Build} }

func (o *observation) findHead(context.Context) (err error) {
	if ref, given := o.request.Refs[o.Name]; given {
		o.Ref = ref
		o.head, err = o.repo.Resolve(ref)
	} else {
		o.head, err = o.repo.Branch(o.Ref)
		o.Ref = cmp.Or(o.Ref, o.repo.DefaultBranch(), "HEAD")
	}
	o.Commit = o.head.ID
	return err
}

func (o *observation) findBaseline(ctx context.Context) error {
	if o.Baseline = o.history.Baseline(o.Name, o.version); o.Baseline != nil {
		return nil
	}
	if o.repo.IsShallow() {
		return o.repo.ErrShallow("it may lack the version tag to compare with")
	}
	tag, found := o.history.BaselineTag(o.repo.TagNames(), o.version)
	if !found {
		return nil
	}
	commit, _, err := o.repo.Tag(tag)
	if err != nil {
		return err
	}
	digest, answered := o.digest(ctx, imageref.ByTag(o.Image, tag))
	o.BaselineMissing = answered && digest == ""
	// A component that joins a project finds its repository's tags, but never had an image under them.
	if !o.BaselineMissing || len(o.history.Below(o.version)) == 0 {
		entry := matrix.Component{Name: o.Name, Image: o.Image, Tag: tag, PinTag: tag, Digest: digest, Commit: commit.ID}
		o.Baseline = &plan.Baseline{Shipped: plan.Shipped{Component: entry, Build: o.Build}}
	}
	return nil
}

func (o *observation) compare(context.Context) error {
	changed := func(reason inputs.Reason, summary string) error {
		o.ChangeSet = plan.ChangeSet{Verdict: inputs.NewVerdict(inputs.Changed, reason, summary), Commits: []plan.Change{}}
		return nil
	}
	if o.Baseline == nil {
		return changed(plan.NoBaseline, "It has no earlier release to compare with.")
	}
	from, err := o.repo.Commit(o.Baseline.ComparedCommit())
	if fault.KindOf(err) == fault.NotFound {
		return changed(plan.BaselineLost, fmt.Sprintf("The repository no longer has %.10s, the commit of %s.", o.Baseline.ComparedCommit(), o.Baseline.Tag))
	}
	if err != nil {
		return err
	}
	if o.ChangeSet, err = changeSet(o.repo, o.judge, from, o.head, o.Baseline.Build, o.Build); err != nil {
		return err
	}
	return o.dropAcceptedNotices()
}

// dropAcceptedNotices keeps a workflow's change from being asked about again at each release that reuses the image.
func (o *observation) dropAcceptedNotices() error {
	if o.Baseline.Reviewed == "" || !slices.ContainsFunc(o.Notices, func(n inputs.Notice) bool { return n.NeedsAcknowledgement }) {
		return nil
	}
	reviewed, err := o.repo.Commit(o.Baseline.Reviewed)
	if fault.KindOf(err) == fault.NotFound {
		return nil
	}
	if err != nil {
		return err
	}
	since, err := o.judge.Review(inputs.Side{Tree: reviewed.Tree, Build: o.Build}, o.side())
	o.Notices = slices.DeleteFunc(o.Notices, func(notice inputs.Notice) bool {
		return notice.NeedsAcknowledgement && !slices.ContainsFunc(since.Notices, func(n inputs.Notice) bool { return n.Message == notice.Message })
	})
	return err
}

// digest asks the registry. A failure becomes a gap in the plan, and spares the component further questions.
func (o *observation) digest(ctx context.Context, reference imageref.Ref) (digest string, answered bool) {
	if o.RegistryError != "" {
		return "", false
	}
	digest, err := o.Registry.Digest(ctx, reference)
	if err != nil {
		o.RegistryError = err.Error()
	}
	return digest, err == nil
}
