package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/consumer"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// inspect makes the checks that only a preview needs. Most of them need the live cluster.
func (p *preview) inspect(ctx context.Context, all *config.Config, from, to compat.Mix) (compat.Findings, error) {
	elections, err := p.checkElections(ctx)
	managers := p.checkManagers()
	if p.client == nil {
		return append(slices.Concat(elections, managers), compat.Finding{
			Rule:     "sample",
			Severity: compat.Info,
			Message: "This is a listing, so Leases, gates, live values, " +
				"other namespaces and admission were not checked.",
		}), err
	}
	reach, reachErr := p.checkReach(ctx, all)
	values, valuesErr := p.checkValues(ctx, from, to)
	admission, admissionErr := p.checkWrites(ctx)
	findings := slices.Concat(elections, values, p.checkPrerequisites(), admission, reach, managers)
	return findings, errors.Join(err, reachErr, valuesErr, admissionErr)
}

// checkManagers warns of the tools that will write again what the rollout writes.
func (p *preview) checkManagers() compat.Findings {
	var name string
	var keys []string
	if p.env.ConfigMap != nil && p.drivesWorkloads() {
		name = p.env.ConfigMap.String()
		before := p.cluster.ConfigMap.Data
		// If they cannot be written, the dry run says so.
		after, _ := consumer.SetReferences(p.goal.Components, before, p.goal.Configured)
		for key, text := range after {
			if text != before[key] {
				keys = append(keys, key)
			}
		}
	}
	return p.goal.CheckManagers(p.cluster, name, keys)
}

// checkElections finds the controllers whose old and new pods would both be at work.
func (p *preview) checkElections(ctx context.Context) (findings compat.Findings, err error) {
	for _, e := range p.impact.Workloads {
		w := e.Workload()
		if !p.changesController(e) || !e.Restarts || !w.Overlaps || w.AsksForElection() {
			continue
		}
		var leases []waves.Lease
		if p.client != nil {
			if leases, err = p.client.Leases(ctx, w.Namespace); err != nil {
				return nil, err
			}
		}
		if slices.ContainsFunc(leases, w.Uses) {
			continue
		}
		findings = append(findings, compat.Finding{
			Rule:     "two-controllers",
			Severity: compat.Error,
			Objects:  []string{w.Key()},
			Message: w.Key() + " is upgraded by rolling, has no flag for leader election and holds no Lease. " +
				"The old and the new controller would each write their own templates.",
			Remedy: "Turn leader election on first, or set its strategy to {type: Recreate, rollingUpdate: null}.",
		})
	}
	return findings, nil
}

func (p *preview) changesController(e waves.Effect) bool {
	return slices.ContainsFunc(e.Changes, func(change waves.Change) bool {
		component, err := p.project.Component(change.Component)
		return e.Role == waves.Controller || err == nil && component.Controller
	})
}

func (p *preview) checkValues(ctx context.Context, from, to compat.Mix) (findings compat.Findings, err error) {
	for _, rule := range p.project.ChangedValues {
		value := rule.AtRisk(from, to)
		if value == "" {
			continue
		}
		objects, served, err := p.client.Matching(ctx, rule.APIVersion, rule.Kind, rule.Path(), value)
		switch {
		case err != nil:
			return nil, err
		case !served:
			findings = append(findings, compat.Finding{
				Rule:     "changed-value",
				Severity: compat.Warning,
				Objects:  []string{rule.Kind},
				Message:  fmt.Sprintf("The cluster serves no %s in %s, so none was checked.", rule.Kind, rule.APIVersion),
				Remedy:   "If it should, correct the rule's apiVersion and kind.",
			})
		case len(objects) > 0:
			findings = append(findings, rule.Finding(value, objects))
		}
	}
	return findings, nil
}

// checkPrerequisites warns of the workloads that would wait for one. A rollback waits for none.
func (p *preview) checkPrerequisites() (findings compat.Findings) {
	if p.goal.Back {
		return nil
	}
	for _, component := range p.project.Components {
		name := nameIn(p.goal, component)
		for _, missing := range p.prerequisites.missing[name] {
			waiting := p.moving(name)
			if len(waiting) == 0 {
				continue
			}
			findings = append(findings, compat.Finding{
				Rule:     "gate",
				Severity: compat.Warning,
				Objects:  waiting,
				Message:  fmt.Sprintf("%s will be held until %s.", component.Name, missing),
				Remedy:   fmt.Sprintf("Install that before the rollout, or within %s of reaching it.", p.env.Timeout),
			})
		}
	}
	return findings
}

// moving returns the workloads that run a component, and that the rollout restarts.
func (p *preview) moving(component string) (keys []string) {
	for _, e := range p.impact.Workloads {
		if e.Moves() && slices.Contains(p.goal.Runs(e.Workload()), component) {
			keys = append(keys, e.Key())
		}
	}
	return keys
}
