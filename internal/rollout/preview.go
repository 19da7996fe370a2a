package rollout

import (
	"context"
	"maps"
	"slices"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// preview is a rollout that has been worked out and not begun.
type preview struct {
	*site
	catalogue
	running, target matrix.Matrix
	goal            waves.Goal
	settings        waves.Settings
	impact          waves.Impact
	gates           gates
	// undoes is the rollout that a rollback undoes.
	undoes *store.Rollout
}

// Impact is what a release would do to an environment.
type Impact struct {
	Environment string `json:"environment"`
	Version     string `json:"version"`
	// From is the release that runs, or "" if that is not known.
	From string `json:"from"`
	// Sample is set if it comes from a listing, and so cannot be rolled out.
	Sample bool `json:"sample"`
	waves.Impact
}

// ImpactRequest asks what a release would do.
type ImpactRequest struct {
	Version  string `json:"version,omitempty" example:"v1.2.0"`
	Rollback bool   `json:"rollback,omitempty" doc:"Asks about undoing the newest rollout, in place of a version."`
	Listing  string `json:"listing,omitempty" doc:"The output of kubectl get -o yaml, to use in place of the cluster."`
}

// Impact returns what would restart. It writes nothing.
func (s *Service) Impact(ctx context.Context, project *config.Project, environment string, request ImpactRequest) (Impact, error) {
	p, err := s.previewFor(ctx, project, environment, request)
	if err != nil {
		return Impact{}, err
	}
	return p.view(), nil
}

// Examine is Impact with the findings of every check that comes before the rollout, from one look at the cluster.
func (s *Service) Examine(ctx context.Context, project *config.Project, environment string, request ImpactRequest) (Impact, compat.Findings, error) {
	p, err := s.previewFor(ctx, project, environment, request)
	if err != nil {
		return Impact{}, nil, err
	}
	report, err := s.examine(ctx, p)
	return p.view(), report.Findings, err
}

func (p *preview) view() Impact {
	return Impact{Environment: p.env.Name, Version: p.target.Version, From: p.running.Version, Sample: p.client == nil, Impact: p.impact}
}

func (s *Service) previewFor(ctx context.Context, project *config.Project, environment string, request ImpactRequest) (*preview, error) {
	env, err := project.Environment(environment)
	if err != nil {
		return nil, err
	}
	if !request.Rollback {
		return s.preview(ctx, project, env, request.Version, request.Listing)
	}
	latest, err := s.Store.LatestRollout(ctx, project.Name, env.Name)
	if err != nil {
		return nil, err
	}
	return s.previewBack(ctx, project, env, latest)
}

func (s *Service) preview(ctx context.Context, project *config.Project, env *config.Environment, version, listing string) (*preview, error) {
	return s.previewOf(ctx, project, env, listing, func(c catalogue) (matrix.Matrix, error) { return c.release(version) })
}

func (s *Service) previewOf(ctx context.Context, project *config.Project, env *config.Environment, listing string, target func(catalogue) (matrix.Matrix, error)) (_ *preview, err error) {
	p := new(preview)
	if p.catalogue, err = s.catalogue(ctx, project); err != nil {
		return nil, err
	}
	if p.target, err = target(p.catalogue); err != nil {
		return nil, err
	}
	stored, err := s.Store.Environment(ctx, project.Name, env.Name)
	if err != nil {
		return nil, err
	}
	if p.site, err = visit(ctx, project, env, listing); err != nil {
		return nil, err
	}
	if _, p.running, err = p.stand(p.catalogue, stored.Standing.Release); err != nil {
		return nil, err
	}
	if p.goal, p.settings, err = p.site.goal(p.target.Components, p.running); err != nil {
		return nil, err
	}
	return p, p.assess(ctx)
}

func (s *Service) previewBack(ctx context.Context, project *config.Project, env *config.Environment, latest *store.Rollout) (_ *preview, err error) {
	switch {
	case latest == nil:
		return nil, fault.Refused.Errorf("%s has had no rollout, so there is nothing to roll back", env.Name)
	case latest.State == waves.Aborted, latest.Goal.Back:
		return nil, fault.Refused.Errorf("the newest rollout in %s has been undone already: to go to another release, roll that out", env.Name)
	}
	if err := needCluster(env); err != nil {
		return nil, err
	}
	p := &preview{undoes: latest}
	if p.catalogue, err = s.catalogue(ctx, project); err != nil {
		return nil, err
	}
	p.running, _ = p.release(latest.Version)
	p.target, _ = p.release(latest.Progress.From) // It stays zero if no known release ran.
	if p.site, err = visit(ctx, project, env, ""); err != nil {
		return nil, err
	}
	if p.goal, p.settings, err = p.site.goal(latest.Goal.Components, p.running); err != nil {
		return nil, err
	}
	p.goal.TurnBack(latest.Notes.Before, latest.Notes.Previous)
	p.settings.Stale = latest.Notes.WritesConfig
	return p, p.assess(ctx)
}

func (p *preview) assess(ctx context.Context) (err error) {
	if p.gates, err = p.readGates(ctx); err != nil {
		return err
	}
	p.goal.StartAfter = p.gates.startAfter
	p.impact = waves.Assess(p.cluster, p.goal, p.env.Policy, waves.Stage{})
	if len(p.impact.Workloads) == 0 {
		p.impact.Findings = append(p.impact.Findings, compat.Finding{
			Rule: "nothing-found", Severity: compat.Warning, Objects: p.env.Namespaces,
			Message: "No workload here runs any of the release's images.", Remedy: "Check the environment's namespaces, and the components' images.",
		})
	}
	return nil
}

func (p *preview) changesNothing() bool {
	return !p.settings.Stale && !slices.ContainsFunc(p.impact.Workloads, func(e waves.Effect) bool { return e.Moves() || p.unwritten(p.goal, e.Workload()) != nil })
}

// notes returns what the rollout starts out knowing.
func (p *preview) notes() waves.Notes {
	notes := waves.Notes{Before: map[string]string{}, Previous: map[string]waves.Images{}, Seen: map[string]bool{}}
	maps.Copy(notes.Before, p.settings.Before)
	// A new controller brings new defaults, so the references are written out even if none changes.
	notes.NewController = p.impact.ChangesController()
	notes.WritesConfig = len(p.goal.Configured) > 0 && (p.settings.Stale || notes.NewController)
	for _, e := range p.impact.Workloads {
		if notes.Seen[e.Key()] = false; e.Role != waves.Managed {
			notes.Previous[e.Key()] = p.goal.Own(e.Workload())
		}
	}
	return notes
}
