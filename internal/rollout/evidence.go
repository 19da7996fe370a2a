package rollout

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/store"
)

// Testimony is CI's report of a test.
type Testimony struct {
	Name       string         `json:"name" pattern:"^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$" patternDescription:"up to 63 letters, digits, dots, dashes and underscores" example:"e2e"`
	Passed     bool           `json:"passed"`
	Release    string         `json:"release,omitempty" doc:"Stands for all of a release's digests."`
	Components []string       `json:"components,omitempty" doc:"Narrows the release to the components that were in the test."`
	Digests    compat.Digests `json:"digests,omitempty" doc:"Digests by component, beside or in place of the release's."`
	URL        string         `json:"url,omitempty" maxLength:"2000" doc:"Where the run can be seen."`
}

// AddResult stores a test result. It holds for its digests in every release that has them.
func (s *Service) AddResult(ctx context.Context, by access.Actor, project *config.Project, t Testimony) (compat.Result, error) {
	digests, err := s.tested(ctx, project, t)
	if err != nil {
		return compat.Result{}, err
	}
	if link, err := url.Parse(t.URL); t.URL != "" && (err != nil || link.Scheme != "https" && link.Scheme != "http" || link.User != nil) {
		return compat.Result{}, fault.Invalid.Errorf("the run's URL must start with https:// or http://, and hold no credentials")
	}
	result := compat.Result{Name: t.Name, Passed: t.Passed, Digests: digests, URL: t.URL, Reporter: by.Name}
	err = s.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.AddResult(ctx, project.Name, &result); err != nil {
			return err
		}
		detail := fmt.Sprintf("passed: %t, on %s", t.Passed, spell(digests))
		return tx.Audit(ctx, store.AuditRecord{Actor: by.Name, Action: "evidence.add", Project: project.Name, Subject: t.Name, Detail: detail})
	})
	return result, err
}

func (s *Service) tested(ctx context.Context, project *config.Project, t Testimony) (compat.Digests, error) {
	digests := compat.Digests{}
	if t.Release != "" {
		c, err := s.catalogue(ctx, project)
		if err != nil {
			return nil, err
		}
		release, err := c.release(t.Release)
		if err != nil {
			return nil, err
		}
		digests = compat.DigestsOf(release)
	}
	for _, name := range t.Components {
		if digests[name] == "" {
			return nil, fault.Invalid.Errorf("%q is not a component of the release that was named", name)
		}
	}
	maps.DeleteFunc(digests, func(name, _ string) bool { return len(t.Components) > 0 && !slices.Contains(t.Components, name) })
	for name, digest := range t.Digests {
		if _, err := project.Component(name); err != nil {
			return nil, err
		}
		if digests[name] = digest; !matrix.DigestPattern.MatchString(digest) {
			return nil, fault.Invalid.Errorf("%q, given for %s, is not a digest: write sha256: and 64 hexadecimal digits", digest, name)
		}
	}
	if len(digests) == 0 {
		return nil, fault.Invalid.Errorf("a result is about images: name a release, or give digests")
	}
	return digests, nil
}

// Results returns a page of test results, and where the next begins.
func (s *Service) Results(ctx context.Context, project *config.Project, page store.Page) (compat.Results, int64, error) {
	return s.Store.Results(ctx, project.Name, page)
}

func (s *Service) knowledge(ctx context.Context, project *config.Project, c catalogue, outside []string) (compat.Knowledge, error) {
	results, err := s.Store.LatestResults(ctx, project.Name)
	return compat.Knowledge{Rules: project.Compatibility, Outside: outside, Releases: c.releases, Results: results}, err
}

// Grids returns a grid for each pair among some components, or with none named among all, of each one's highest versions.
// With one named, it is paired with every other.
func (s *Service) Grids(ctx context.Context, project *config.Project, components []string, versions int) ([]compat.Grid, error) {
	for _, name := range components {
		if _, err := project.Component(name); err != nil {
			return nil, err
		}
	}
	c, err := s.catalogue(ctx, project)
	if err != nil {
		return nil, err
	}
	k, err := s.knowledge(ctx, project, c, project.Outside())
	grids := []compat.Grid{}
	for i, a := range project.Components {
		for _, b := range project.Components[i+1:] {
			hasA, hasB := slices.Contains(components, a.Name), slices.Contains(components, b.Name)
			if len(components) == 0 || hasA && hasB || len(components) == 1 && (hasA || hasB) {
				grids = append(grids, k.Grid(a.Name, b.Name, versions))
			}
		}
	}
	return grids, err
}
