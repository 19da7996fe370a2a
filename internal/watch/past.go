package watch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/consumer"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/version"
)

// PastRelease is a release from before Holdfast.
type PastRelease struct {
	Version version.Version
	Time    time.Time
	Plan    plan.Plan
	Shipped []plan.Shipped

	// named are the tags that the lead's consumer files gave the components.
	named map[string]string
	flaw  string
}

// Skipped is a past version that cannot be put on record.
type Skipped struct {
	Version string `json:"version"`
	Reason  string `json:"reason"`
}

// Past reads releases from tags, lowest first: the lead's tags, or without a lead, those of any component.
func (w *Watcher) Past(ctx context.Context, project *config.Project, history plan.History, first version.Version) (whole []PastRelease, skipped []Skipped, err error) {
	var releases []*PastRelease
	for _, component := range project.Components {
		if component.Lead || project.Lead() == nil {
			err := w.Mirrors.With(ctx, component.Source, func(repo *gitrepo.Repo) (err error) {
				releases, err = addVersions(releases, repo, project, history, first)
				return err
			})
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", component.Name, err)
			}
		}
	}
	slices.SortFunc(releases, func(a, b *PastRelease) int { return a.Version.Compare(b.Version) })
	for _, component := range project.Components {
		var entries []plan.Component
		err := w.Mirrors.With(ctx, component.Source, func(repo *gitrepo.Repo) (err error) {
			entries, err = w.pastOf(ctx, repo, project, component, releases)
			return err
		})
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", component.Name, err)
		}
		for i, c := range entries {
			releases[i].add(c, history)
		}
	}
	for _, r := range releases {
		if r.flaw != "" {
			skipped = append(skipped, Skipped{Version: r.Version.String(), Reason: r.flaw})
			continue
		}
		if len(whole) > 0 {
			r.Plan.Baseline = whole[len(whole)-1].Plan.Version
		}
		r.Plan.Identify()
		whole = append(whole, *r)
	}
	return whole, skipped, nil
}

func addVersions(releases []*PastRelease, repo *gitrepo.Repo, project *config.Project, history plan.History, first version.Version) ([]*PastRelease, error) {
	if repo.IsShallow() {
		return nil, repo.ErrShallow("it may lack version tags")
	}
	for _, v := range version.Among(repo.TagNames()) {
		if past, known := history.Find(v); !first.IsZero() && v.Compare(first) < 0 || known && past.State != plan.Published {
			continue
		}
		commit, _, err := repo.Tag(v.String())
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(releases, func(r *PastRelease) bool { return r.Version.Compare(v) == 0 })
		if at < 0 {
			at, releases = len(releases), append(releases, &PastRelease{Version: v, Plan: plan.Assemble(project.Name, project.LineOf(v).Name, v, nil, nil)})
		}
		if commit.Time.After(releases[at].Time) {
			releases[at].Time = commit.Time
		}
		if releases[at].named, err = namedTags(repo, commit, project); err != nil {
			return nil, err
		}
	}
	return releases, nil
}

// namedTags reads the write-back's files at one of the lead's tags. The first file to name a component decides.
func namedTags(repo *gitrepo.Repo, commit gitrepo.Commit, project *config.Project) (map[string]string, error) {
	named := map[string]string{}
	if !project.WriteBack.InLead() {
		return named, nil
	}
	var components []matrix.Component
	for _, c := range project.Components {
		components = append(components, matrix.Component{Name: c.Name, Image: c.Image, ConfigKey: c.ConfigKey})
	}
	for _, file := range slices.Backward(project.WriteBack.Files) {
		content, err := repo.ReadFile(commit, file.Path)
		if err != nil && fault.KindOf(err) != fault.NotFound {
			return nil, err
		}
		for name, tag := range consumer.Tags(string(content), components, file.Options) {
			named[name] = tag
		}
	}
	return named, nil
}

// pastOf returns a component as each release had it. One with no Tag was not part of that release.
func (w *Watcher) pastOf(ctx context.Context, repo *gitrepo.Repo, project *config.Project, component *config.Component, releases []*PastRelease) ([]plan.Component, error) {
	judge := inputs.NewJudge(repo, component.Rules())
	var entries []plan.Component
	var previous *plan.Baseline
	var previousCommit gitrepo.Commit
	for _, release := range releases {
		c := describe(component, project.LineOf(release.Version))
		tag, commit, err := release.tagOf(repo, component)
		if err != nil {
			return nil, err
		}
		if c.Tag, c.Ref, c.Commit, c.Action, c.Baseline = tag, tag, commit.ID, plan.Publish, previous; tag == "" {
			entries = append(entries, c)
			continue
		}
		c.ChangeSet = plan.ChangeSet{Verdict: inputs.NewVerdict(inputs.Changed, plan.NoBaseline, "It has no earlier release to compare with."), Commits: []plan.Change{}}
		if previous != nil {
			if c.ChangeSet, err = changeSet(repo, judge, previousCommit, commit, c.Build, c.Build); err != nil {
				return nil, err
			}
			c.Notices = []inputs.Notice{} // There is nothing left to accept.
		}
		if previous != nil && previous.Tag == tag {
			c.Action, c.Digest = plan.Reuse, previous.Digest
		} else if c.Digest, err = w.Registry.Digest(ctx, imageref.ByTag(c.Image, tag)); err != nil {
			return nil, err
		}
		entries = append(entries, c)
		previous, previousCommit = &plan.Baseline{Shipped: plan.Shipped{Component: matrix.Component{Name: c.Name, Image: c.Image, Tag: tag, Digest: c.Digest, Commit: c.Commit}}}, commit
	}
	return entries, nil
}

// tagOf takes the tag that a consumer file names, or else the release's own, or else the highest lower one that is no newer than the release.
func (r *PastRelease) tagOf(repo *gitrepo.Repo, component *config.Component) (string, gitrepo.Commit, error) {
	tags := version.Among(repo.TagNames())
	if named := r.named[component.Name]; !component.Lead && slices.ContainsFunc(tags, func(v version.Version) bool { return v.String() == named }) {
		commit, _, err := repo.Tag(named)
		return named, commit, err
	}
	for _, tag := range slices.Backward(tags) {
		if order := tag.Compare(r.Version); order <= 0 {
			if commit, _, err := repo.Tag(tag.String()); err != nil || order == 0 || !commit.Time.After(r.Time) {
				return tag.String(), commit, err
			}
		}
	}
	return "", gitrepo.Commit{}, nil
}

func (r *PastRelease) add(c plan.Component, history plan.History) {
	if c.Tag == "" {
		return
	}
	if c.Digest == "" {
		r.flaw = fmt.Sprintf("the registry has no %s:%s", c.Image, c.Tag)
	}
	entry := plan.Shipped{Build: c.Build, Since: r.Version.String(), Component: matrix.Component{
		Name: c.Name, Image: c.Image, Tag: c.Tag, PinTag: c.Tag, Digest: c.Digest, Commit: c.Commit, ConfigKey: c.ConfigKey, Lead: c.Lead,
	}}
	if c.Action == plan.Reuse {
		entry.Since = ""
	}
	for _, past := range history {
		if own, found := past.Entry(c.Name); found && own.Digest == c.Digest && own.Tag == c.Tag {
			entry = own // Holdfast published this image, so it is written by digest.
		}
	}
	r.Plan.Components, r.Shipped = append(r.Plan.Components, c), append(r.Shipped, entry)
}
