package release

import (
	"context"
	"errors"
	"slices"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/forge"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/version"
)

// leadForge returns the forge on which a project's releases are announced.
func (s *Service) leadForge(project *config.Project) forge.Repo {
	if lead := project.Lead(); lead != nil {
		return s.Repos.Forge(lead.Repository)
	}
	return forge.None
}

// announce makes the release on the lead's forge.
func (r *run) announce(ctx context.Context, step *plan.Step) error {
	hosted := r.service.leadForge(r.project)
	if !hosted.Supports(forge.Releases) {
		return errors.New("the plan has a GitHub release that the configuration can no longer make")
	}
	history, v, err := r.service.historyAround(ctx, r.Release)
	if err != nil {
		return err
	}
	url, made, err := hosted.CreateRelease(ctx, forge.Release{
		Tag:        r.Version,
		Notes:      r.Progress.Notes,
		Prerelease: !v.IsFinal(),
		Latest:     isLatest(history, v),
	})
	if err != nil {
		return err
	}
	if err := r.recordIf(ctx, made, event.ForgeReleaseMade, url); err != nil {
		return err
	}
	step.URL = url
	return r.finish(ctx, step, "announced at "+url)
}

// isLatest reports whether a version is the highest final. A hotfix on an older line is not.
func isLatest(history plan.History, v version.Version) bool {
	isHigherFinal := func(p plan.Past) bool { return p.Version.IsFinal() && p.Version.Compare(v) > 0 }
	return v.IsFinal() && !slices.ContainsFunc(history.Below(version.Version{}), isHigherFinal)
}
