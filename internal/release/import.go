package release

import (
	"context"
	"errors"
	"fmt"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
	"github.com/holdfast-release/holdfast/internal/watch"
)

// Import is what was read from a project's tags.
type Import struct {
	Releases []ImportedRelease `json:"releases"`
	// Skipped are the versions that could not be made whole.
	Skipped []watch.Skipped `json:"skipped"`
	// Tags counts the new tags of components other than the lead, and UnchangedTags those that held no change.
	Tags          int `json:"tags"`
	UnchangedTags int `json:"unchangedTags"`
}

// ImportedRelease is one past release.
type ImportedRelease struct {
	Version string `json:"version"`
	// Known is set if it was already on record, and was left as it is.
	Known      bool                `json:"known"`
	Components []ImportedComponent `json:"components"`
}

// ImportedComponent is a component's tag in a past release, and whether that tag held a change.
type ImportedComponent struct {
	Name    string `json:"name"`
	Tag     string `json:"tag"`
	Digest  string `json:"digest"`
	Verdict string `json:"verdict"`
}

// Import puts a project's past releases on record, from a version on; "" is all. It writes nothing outside Holdfast.
func (s *Service) Import(ctx context.Context, by access.Actor, project *config.Project, since string, dryRun bool) (Import, error) {
	var first version.Version
	if since != "" {
		var err error
		if first, err = version.Parse(since); err != nil {
			return Import{}, err
		}
	}
	unlock, err := s.lock(ctx, project)
	if err != nil {
		return Import{}, err
	}
	defer unlock()
	history, err := s.Store.History(ctx, project.Name)
	if err != nil {
		return Import{}, err
	}
	past, skipped, err := s.Past(ctx, project, history, first)
	if err != nil {
		return Import{}, err
	}
	result := Import{Releases: []ImportedRelease{}, Skipped: append([]watch.Skipped{}, skipped...)}
	var records []*store.Release
	counted := map[string]bool{}
	for _, release := range past {
		_, known := history.Find(release.Version)
		result.add(release.Plan, known, counted)
		if !known {
			records = append(records, &store.Release{
				Project: project.Name, Version: release.Plan.Version, VersionKey: release.Version.Key(), State: plan.Published, Proposer: by.Name,
				Request: plan.Request{Version: release.Plan.Version}, Plan: release.Plan, Progress: plan.Progress{Steps: []plan.Step{}}, Imported: true,
				Shipped: release.Shipped, CreatedAt: release.Time, PublishedAt: &release.Time,
			})
		}
	}
	if dryRun || len(records) == 0 {
		return result, nil
	}
	return result, s.Store.Transaction(ctx, func(tx *store.Store) error {
		for _, r := range records {
			if err := tx.CreateRelease(ctx, r); err != nil {
				return err
			}
		}
		record := store.AuditRecord{Actor: by.Name, Action: "release.import", Project: project.Name, Subject: fmt.Sprintf("%s to %s", records[0].Version, records[len(records)-1].Version)}
		return errors.Join(tx.Audit(ctx, record), s.Request(ctx, tx, project))
	})
}

// add counts each tag once, though one can come back after a hotfix.
func (i *Import) add(p plan.Plan, known bool, counted map[string]bool) {
	release := ImportedRelease{Version: p.Version, Known: known}
	for _, c := range p.Components {
		release.Components = append(release.Components, ImportedComponent{Name: c.Name, Tag: c.Tag, Digest: c.Digest, Verdict: string(c.Outcome)})
		isNew := !counted[c.Name+" "+c.Tag]
		if counted[c.Name+" "+c.Tag] = true; isNew && c.Baseline != nil && !c.Lead {
			if i.Tags++; c.Outcome == inputs.Unchanged {
				i.UnchangedTags++
			}
		}
	}
	i.Releases = append(i.Releases, release)
}
