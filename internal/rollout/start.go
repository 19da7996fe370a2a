package rollout

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/catalogue"
	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// Override sets findings aside.
type Override struct {
	Rules  []string `json:"override,omitempty" doc:"Rules whose errors are set aside. Needs the role manager, and a reason."`
	Reason string   `json:"reason,omitempty" maxLength:"2000"`
}

// Order is a request to roll out.
type Order struct {
	Version string `json:"version" example:"v1.2.0"`
	Override
}

func (o Override) check(by access.Actor, project *config.Project) error {
	if len(o.Rules) == 0 {
		return nil
	}
	if err := by.Authorise(access.OverrideFinding, project.Name); err != nil {
		return err
	}
	if strings.TrimSpace(o.Reason) == "" {
		return fault.Invalid.Errorf("an override needs a reason, which is stored with the rollout")
	}
	return nil
}

// Start checks a release against an environment, and queues its rollout. The same order again returns the same rollout.
func (s *Service) Start(
	ctx context.Context, by access.Actor, project *config.Project, environment string, order Order,
) (view View, created bool, err error) {
	if err := by.Authorise(access.StartRollout, project.Name); err != nil {
		return View{}, false, err
	}
	if _, err := version.Parse(order.Version); err != nil {
		return View{}, false, err
	}
	if err := order.check(by, project); err != nil {
		return View{}, false, err
	}
	err = s.exclusively(ctx, project, environment, func(env *config.Environment, latest *store.Rollout) error {
		r, err := s.start(ctx, by, project, env, latest, order)
		if err == nil {
			view = viewOfNewest(r, by)
			created = r != latest
		}
		return err
	})
	return view, created, err
}

// start returns latest if the order repeats it, and otherwise a new rollout.
func (s *Service) start(
	ctx context.Context, by access.Actor, project *config.Project, env *config.Environment,
	latest *store.Rollout, order Order,
) (*store.Rollout, error) {
	repeats := latest != nil && !latest.Goal.Back && catalogue.SameVersion(latest.Version, order.Version)
	if isActive(latest) && repeats {
		return latest, nil
	}
	if isActive(latest) {
		return nil, errBusy(latest)
	}
	if err := needCluster(env); err != nil {
		return nil, err
	}
	p, err := s.preview(ctx, project, env, order.Version, "")
	if err != nil {
		return nil, err
	}
	if repeats && latest.State == waves.Completed && p.changesNothing() {
		return latest, nil
	}
	return s.begin(ctx, by, p, order.Override)
}

// Rollback takes an environment back to the references from before its newest rollout, which ends if it has not.
func (s *Service) Rollback(
	ctx context.Context, by access.Actor, project *config.Project, environment string, override Override,
) (view View, err error) {
	if err := cmp.Or(by.Authorise(access.RollBack, project.Name), override.check(by, project)); err != nil {
		return View{}, err
	}
	err = s.exclusively(ctx, project, environment, func(env *config.Environment, latest *store.Rollout) error {
		// Asked twice, it must not go forward again.
		if latest != nil && latest.Goal.Back && latest.State != waves.Aborted {
			view = viewOfNewest(latest, by)
			return nil
		}
		p, err := s.previewBack(ctx, project, env, latest)
		if err != nil {
			return err
		}
		r, err := s.begin(ctx, by, p, override)
		if err == nil {
			view = viewOfNewest(r, by)
		}
		return err
	})
	return view, err
}

// begin stores a previewed rollout, in place of the one that it undoes, if any.
func (s *Service) begin(ctx context.Context, by access.Actor, p *preview, override Override) (*store.Rollout, error) {
	report, err := s.examine(ctx, p)
	if err != nil {
		return nil, err
	}
	if err := report.Findings.Override(override.Rules); err != nil {
		return nil, err
	}
	r := p.newRollout(by, report.Findings)
	refusal := fmt.Sprintf("%s cannot be rolled out to %s, and nothing was changed", titleOf(r), r.Environment)
	if err := report.Findings.Refusal(refusal); err != nil {
		return nil, err
	}
	detail := titleOf(r)
	if len(override.Rules) > 0 {
		r.Progress.Reason = override.Reason
		detail += fmt.Sprintf("; overrode %s: %s", strings.Join(override.Rules, ", "), override.Reason)
	}
	err = s.Store.Transaction(ctx, func(tx *store.Store) error {
		if undone := p.undoes; undone != nil {
			undone.State = waves.RolledBack
			setDetail(undone, "")
			if err := tx.SaveRollout(ctx, undone); err != nil {
				return err
			}
		}
		if err := tx.CreateRollout(ctx, r); err != nil {
			return err
		}
		if err := tx.Audit(ctx, eventOf(r, by, event.RolloutStarted, detail)); err != nil {
			return err
		}
		return s.Queue.Add(ctx, tx, jobOf(r))
	})
	return r, err
}

func (p *preview) newRollout(by access.Actor, findings compat.Findings) *store.Rollout {
	return &store.Rollout{
		Project:     p.project.Name,
		Environment: p.env.Name,
		Version:     p.target.Version,
		State:       waves.Running,
		Starter:     by.Name,
		Goal:        p.goal,
		Notes:       p.notes(),
		Progress: waves.Progress{
			Phase:     waves.Holding,
			From:      p.running.Version,
			Predicted: p.impact.RestartPods,
			Waves:     []waves.Run{},
			Planned:   p.impact.Waves,
			Events:    []waves.Event{},
			Findings:  findings,
		},
	}
}
