package rollout

import (
	"cmp"
	"context"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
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

// Adopt writes the references that the pods run to the ConfigMap, exactly as they are, so that a new controller's defaults restart nothing.
func (s *Service) Adopt(ctx context.Context, by access.Actor, project *config.Project, name string, dryRun bool) (adoption Adoption, err error) {
	err = s.exclusively(ctx, project, name, func(env *config.Environment, latest *store.Rollout) error {
		if isActive(latest) {
			return busy(latest)
		}
		releases, err := s.catalogue(ctx, project)
		if err = cmp.Or(needCluster(env), err); err != nil {
			return err
		}
		here, err := visit(ctx, project, env, "")
		if err != nil {
			return err
		}
		here.record = func(action, detail string) error {
			return s.Store.Audit(ctx, store.AuditRecord{Actor: by.Name, Action: action, Project: project.Name, Subject: name, Detail: "adopted " + detail})
		}
		if dryRun {
			here = here.trial()
		}
		if adoption.References, err = here.adopt(ctx, releases); err != nil {
			return err
		}
		adoption.Written = here.wrote
		return s.observe(ctx, project, env, "", false)
	})
	if err == nil {
		adoption.Environment, err = s.Environment(ctx, project, name)
	}
	return adoption, err
}

func (s *site) adopt(ctx context.Context, c catalogue) (map[string]string, error) {
	goal, err := s.survey(c.releases)
	if err = cmp.Or(err, s.leftovers().Refusal(s.env.Name+" cannot be adopted")); err != nil {
		return nil, err
	}
	running := map[string]waves.Use{}
	references := map[string]string{}
	for _, use := range goal.Uses(s.cluster) {
		if _, configured := goal.Configured[use.Component]; !configured || !use.Managed {
			continue
		}
		if other, mixed := running[use.Component]; mixed {
			return nil, fault.Refused.Errorf("%s runs both as %s (%s) and as %s (%s), so either would restart the other: let that settle, or roll a release out",
				use.Component, other.Reference, some(other.Workloads), use.Reference, some(use.Workloads))
		}
		running[use.Component], references[use.Component] = use, use.Reference
	}
	if len(references) == 0 {
		return references, nil
	}
	return references, s.configure(ctx, goal.Components, references, nil)
}
