package watch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/catalogue"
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
	// namedTags are the tags that the lead's consumer files gave the components.
	namedTags map[string]string
	// flaw is why it cannot be put on record, or "".
	flaw string
}

// Skipped is a past version that cannot be put on record.
type Skipped struct {
	Version string `json:"version"`
	Reason  string `json:"reason"`
}

// Past reads releases from tags, from the first version on and lowest first.
func (s *Service) Past(
	ctx context.Context, project *config.Project, history plan.History, first version.Version,
) (whole []PastRelease, skipped []Skipped, err error) {
	releases, err := s.pastVersions(ctx, project, history, first)
	if err != nil {
		return nil, nil, err
	}
	for _, component := range project.Components {
		err := s.Repos.With(ctx, component.Repository, func(repo *gitrepo.Repo) error {
			entries, err := s.pastOf(ctx, repo, project, component, releases)
			for i, entry := range entries {
				releases[i].add(entry, history)
			}
			return err
		})
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", component.Name, err)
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

// pastVersions returns an empty release for each of the lead's version tags;
// without a lead, for those of any component.
func (s *Service) pastVersions(
	ctx context.Context, project *config.Project, history plan.History, first version.Version,
) ([]*PastRelease, error) {
	wanted := func(v version.Version) bool {
		past, known := history.Find(v)
		return (first.IsZero() || v.Compare(first) >= 0) && (!known || past.State == plan.Published)
	}
	components := project.Components
	if lead := project.Lead(); lead != nil {
		components = []*config.Component{lead}
	}
	var releases []*PastRelease
	for _, component := range components {
		err := s.Repos.With(ctx, component.Repository, func(repo *gitrepo.Repo) (err error) {
			releases, err = addVersions(releases, repo, project, wanted)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", component.Name, err)
		}
	}
	slices.SortFunc(releases, func(a, b *PastRelease) int { return a.Version.Compare(b.Version) })
	return releases, nil
}

func addVersions(
	releases []*PastRelease, repo *gitrepo.Repo, project *config.Project, wanted func(version.Version) bool,
) ([]*PastRelease, error) {
	if repo.IsShallow() {
		return nil, repo.ErrShallow("it may lack version tags")
	}
	for _, v := range version.Among(repo.TagNames()) {
		if !wanted(v) {
			continue
		}
		commit, _, err := repo.Tag(v.String())
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(releases, func(r *PastRelease) bool { return r.Version.Compare(v) == 0 })
		if at < 0 {
			at = len(releases)
			empty := plan.Assemble(project.Name, project.LineOf(v).Name, v, nil, nil)
			releases = append(releases, &PastRelease{Version: v, Plan: empty})
		}
		release := releases[at]
		if commit.Time.After(release.Time) {
			release.Time = commit.Time
		}
		if release.namedTags, err = namedTags(repo, commit, project); err != nil {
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
	for _, file := range slices.Backward(project.WriteBack.Files) {
		content, err := repo.ReadFile(commit, file.Path)
		if err != nil && fault.KindOf(err) != fault.NotFound {
			return nil, err
		}
		maps.Copy(named, consumer.Tags(string(content), catalogue.Configured(project), file.Options))
	}
	return named, nil
}

// pastOf returns a component as each release had it. One with no Tag was not part of that release.
func (s *Service) pastOf(
	ctx context.Context, repo *gitrepo.Repo, project *config.Project, component *config.Component, releases []*PastRelease,
) ([]plan.Component, error) {
	judge := inputs.NewJudge(repo, component.Rules())
	var entries []plan.Component
	var previous *plan.Baseline
	var previousCommit gitrepo.Commit
	for _, release := range releases {
		tag, commit, err := release.tagOf(repo, component)
		if err != nil {
			return nil, err
		}
		if tag == "" {
			entries = append(entries, plan.Component{})
			continue
		}
		c := describe(component, project.LineOf(release.Version))
		c.Tag = tag
		c.Ref = tag
		c.Commit = commit.ID
		c.Baseline = previous
		c.ChangeSet = withoutBaseline()
		if previous != nil {
			if c.ChangeSet, err = changeSet(repo, judge, previousCommit, commit, c.Build, c.Build); err != nil {
				return nil, err
			}
			c.Notices = []inputs.Notice{} // There is nothing left to accept.
		}
		if previous != nil && previous.Tag == tag {
			c.Action = plan.Reuse
			c.Digest = previous.Digest
		} else {
			c.Action = plan.Publish
			if c.Digest, err = s.Registry.Digest(ctx, imageref.ByTag(c.Image, tag)); err != nil {
				return nil, err
			}
		}
		entries = append(entries, c)
		shipped := matrix.Component{Name: c.Name, Image: c.Image, Tag: tag, Digest: c.Digest, Commit: c.Commit}
		previous = &plan.Baseline{Shipped: plan.Shipped{Component: shipped}}
		previousCommit = commit
	}
	return entries, nil
}

// tagOf takes the tag that a consumer file names, or else the release's
// own, or else the highest lower one that is no newer than the release.
func (r *PastRelease) tagOf(repo *gitrepo.Repo, component *config.Component) (string, gitrepo.Commit, error) {
	tags := version.Among(repo.TagNames())
	named := r.namedTags[component.Name]
	if !component.Lead && slices.ContainsFunc(tags, func(v version.Version) bool { return v.String() == named }) {
		commit, _, err := repo.Tag(named)
		return named, commit, err
	}
	for _, tag := range slices.Backward(tags) {
		order := tag.Compare(r.Version)
		if order > 0 {
			continue
		}
		commit, _, err := repo.Tag(tag.String())
		if err != nil || order == 0 || !commit.Time.After(r.Time) {
			return tag.String(), commit, err
		}
	}
	return "", gitrepo.Commit{}, nil
}

func (r *PastRelease) add(c plan.Component, history plan.History) {
	if c.Tag == "" {
		return
	}
	if c.Digest == "" {
		r.flaw = "the registry has no " + imageref.ByTag(c.Image, c.Tag).String()
	}
	entry := plan.Shipped{Build: c.Build, Component: matrix.Component{
		Name: c.Name, Image: c.Image, Tag: c.Tag, PinTag: c.Tag, Digest: c.Digest, Commit: c.Commit,
		ConfigKey: c.ConfigKey, Lead: c.Lead,
	}}
	if c.Action == plan.Publish {
		entry.Since = r.Version.String()
	}
	for _, past := range history {
		if own, found := past.Entry(c.Name); found && own.Digest == c.Digest && own.Tag == c.Tag {
			entry = own // Holdfast published this image, so it is written by digest.
		}
	}
	r.Plan.Components = append(r.Plan.Components, c)
	r.Shipped = append(r.Shipped, entry)
}
