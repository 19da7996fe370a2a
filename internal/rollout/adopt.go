package rollout

import (
	"context"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/catalogue"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// Adoption is what Adopt found and wrote.
type Adoption struct {
	Environment
	// References are those that the ConfigMap now has, by component. Written is set unless it had them before.
	References map[string]string `json:"references"`
	Written    bool              `json:"written"`
}

// Adopt writes the references that the pods run to the ConfigMap, exactly
// as they are, so that a new controller's defaults restart nothing.
func (s *Service) Adopt(
	ctx context.Context, by access.Actor, project *config.Project, name string, dryRun bool,
) (adoption Adoption, err error) {
	if err := by.Authorise(access.AdoptEnvironment, project.Name); err != nil {
		return Adoption{}, err
	}
	err = s.exclusively(ctx, project, name, func(env *config.Environment, latest *store.Rollout) error {
		if isActive(latest) {
			return errBusy(latest)
		}
		if err := needCluster(env); err != nil {
			return err
		}
		releases, err := s.catalogue(ctx, project)
		if err != nil {
			return err
		}
		live, err := takeSnapshot(ctx, project, env, "")
		if err != nil {
			return err
		}
		record := s.recorder(ctx, by, project, name)
		live.record = func(kind event.Kind, detail string) error { return record(kind, "adopted "+detail) }
		if dryRun {
			live = live.dryRun()
		}
		if adoption.References, err = live.adopt(ctx, releases); err != nil {
			return err
		}
		adoption.Written = live.wrote
		return s.observe(ctx, project, env, "", false)
	})
	if err != nil {
		return Adoption{}, err
	}
	adoption.Environment, err = s.Environment(ctx, by, project, name)
	return adoption, err
}

func (s *snapshot) adopt(ctx context.Context, releases catalogue.Catalogue) (map[string]string, error) {
	goal, err := s.recognisingGoal(releases.Matrices)
	if err != nil {
		return nil, err
	}
	if err := s.checkMarks().Refusal(s.env.Name + " cannot be adopted"); err != nil {
		return nil, err
	}
	running := map[string]waves.Use{}
	references := map[string]string{}
	for _, use := range goal.Uses(s.cluster) {
		if _, configured := goal.Configured[use.Component]; !configured || !use.Managed {
			continue
		}
		if other, mixed := running[use.Component]; mixed {
			return nil, fault.Refused.Errorf("%s runs both as %s (%s) and as %s (%s), so either would restart the other: "+
				"let that settle, or roll a release out",
				use.Component, other.Reference, firstFew(other.Workloads), use.Reference, firstFew(use.Workloads))
		}
		running[use.Component] = use
		references[use.Component] = use.Reference
	}
	if len(references) == 0 {
		return references, nil
	}
	return references, s.configure(ctx, goal.Components, references, nil)
}
