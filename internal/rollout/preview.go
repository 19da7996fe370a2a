package rollout

import (
	"context"
	"maps"
	"slices"

	"github.com/holdfast-release/holdfast/internal/catalogue"
	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// preview is a rollout that has been worked out and not begun.
type preview struct {
	*snapshot
	releases        catalogue.Catalogue
	running, target matrix.Matrix
	goal            waves.Goal
	settings        waves.Settings
	impact          waves.Impact
	prerequisites   prerequisites
	// undoes is the rollout that a rollback undoes.
	undoes *store.Rollout
}

// preview works out the rollout of a release. A listing, unless it is "", stands in for the cluster.
func (s *Service) preview(
	ctx context.Context, project *config.Project, env *config.Environment, version, listing string,
) (*preview, error) {
	releases, err := s.catalogue(ctx, project)
	if err != nil {
		return nil, err
	}
	target, err := releases.Release(version)
	if err != nil {
		return nil, err
	}
	p := &preview{releases: releases, target: target}
	return p, s.workOut(ctx, p, project, env, listing)
}

// workOut fills in a preview that has its releases and its target.
func (s *Service) workOut(
	ctx context.Context, p *preview, project *config.Project, env *config.Environment, listing string,
) error {
	stored, err := s.Store.Environment(ctx, project.Name, env.Name)
	if err != nil {
		return err
	}
	if p.snapshot, err = takeSnapshot(ctx, project, env, listing); err != nil {
		return err
	}
	if _, p.running, err = p.identify(p.releases, stored.Standing.Release); err != nil {
		return err
	}
	if p.goal, p.settings, err = p.goalOf(p.target.Components, p.running); err != nil {
		return err
	}
	return p.assess(ctx)
}

// previewBack works out the undoing of an environment's newest rollout, which may be nil.
func (s *Service) previewBack(
	ctx context.Context, project *config.Project, env *config.Environment, latest *store.Rollout,
) (_ *preview, err error) {
	if latest == nil {
		return nil, fault.Refused.Errorf("%s has had no rollout, so there is nothing to roll back", env.Name)
	}
	if latest.State == waves.Aborted || latest.Goal.Back {
		return nil, fault.Refused.Errorf(
			"the newest rollout in %s has been undone already: to go to another release, roll that out", env.Name)
	}
	if err := needCluster(env); err != nil {
		return nil, err
	}
	p := &preview{undoes: latest}
	if p.releases, err = s.catalogue(ctx, project); err != nil {
		return nil, err
	}
	p.running, _ = p.releases.Release(latest.Version)
	p.target, _ = p.releases.Release(latest.Progress.From) // It stays zero if no known release ran.
	if p.snapshot, err = takeSnapshot(ctx, project, env, ""); err != nil {
		return nil, err
	}
	if p.goal, p.settings, err = p.goalOf(latest.Goal.Components, p.running); err != nil {
		return nil, err
	}
	p.goal.RollBackTo(latest.Notes.Before, latest.Notes.Previous)
	p.settings.Stale = latest.Notes.WritesConfig
	return p, p.assess(ctx)
}

func (p *preview) assess(ctx context.Context) (err error) {
	if p.prerequisites, err = p.readPrerequisites(ctx); err != nil {
		return err
	}
	p.goal.StartAfter = p.prerequisites.startAfter
	p.impact = waves.Assess(p.cluster, p.goal, p.env.Policy, waves.Stage{})
	if len(p.impact.Workloads) == 0 {
		p.impact.Findings = append(p.impact.Findings, compat.Finding{
			Rule:     "nothing-found",
			Severity: compat.Warning,
			Objects:  p.env.Namespaces,
			Message:  "No workload here runs any of the release's images.",
			Remedy:   "Check the environment's namespaces, and the components' images.",
		})
	}
	return nil
}

func (p *preview) changesNothing() bool {
	changes := func(e waves.Effect) bool { return e.Moves() || imagesToSet(p.goal, e.Workload()) != nil }
	return !p.settings.Stale && !slices.ContainsFunc(p.impact.Workloads, changes)
}

// notes returns what the rollout starts out knowing.
func (p *preview) notes() waves.Notes {
	notes := waves.Notes{Before: map[string]string{}, Previous: map[string]waves.Images{}, Seen: map[string]bool{}}
	maps.Copy(notes.Before, p.settings.Before)
	// A new controller brings new defaults, so the references are written out even if none changes.
	notes.NewController = p.impact.ChangesController()
	notes.WritesConfig = len(p.goal.Configured) > 0 && (p.settings.Stale || notes.NewController)
	for _, e := range p.impact.Workloads {
		notes.Seen[e.Key()] = false
		if e.Role != waves.Managed {
			notes.Previous[e.Key()] = p.goal.Own(e.Workload())
		}
	}
	return notes
}
