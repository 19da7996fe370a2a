package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/catalogue"
	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// inspect makes the checks that need the live cluster.
func (p *preview) inspect(ctx context.Context, from, to compat.Mix) (compat.Findings, error) {
	elections, err := p.checkElections(ctx)
	if p.client == nil {
		return append(elections, compat.Finding{
			Rule:     "sample",
			Severity: compat.Info,
			Message:  "This is a listing, so Leases, gates, live values and admission were not checked.",
		}), err
	}
	values, valuesErr := p.checkValues(ctx, from, to)
	admission, admissionErr := p.checkWrites(ctx)
	return slices.Concat(elections, values, p.checkPrerequisites(), admission), errors.Join(err, valuesErr, admissionErr)
}

// checkMarks reports the marks that a rollout has left in the cluster.
func (s *snapshot) checkMarks() compat.Findings {
	goal := waves.Goal{Components: catalogue.Configured(s.project)}
	var marked []string
	for _, w := range s.cluster.Workloads {
		hasMark := w.Holder != "" || w.Saved != nil
		if s.holds(w) || hasMark && goal.RoleOf(w) != "" {
			marked = append(marked, w.Key())
		}
	}
	if s.cluster.ConfigMap.Saved != nil {
		marked = append(marked, "ConfigMap "+s.env.ConfigMap.String())
	}
	if len(marked) == 0 {
		return nil
	}
	return compat.Findings{{
		Rule:     "unfinished-rollout",
		Severity: compat.Error,
		Firm:     true,
		Objects:  marked,
		Message:  "The cluster has the marks of a rollout that has not ended.",
		Remedy:   "Let it end. If its record is lost, \"holdfast rollout release-holds\" restores what ran before.",
	}}
}

// checkElections finds the controllers whose old and new pods would both be at work.
func (p *preview) checkElections(ctx context.Context) (findings compat.Findings, err error) {
	for _, e := range p.impact.Workloads {
		w := e.Workload()
		if !p.changesController(e) || !e.Restarts || !w.Overlaps || w.AsksForElection() {
			continue
		}
		var holders []string
		if p.client != nil {
			if holders, err = p.client.LeaseHolders(ctx, w.Namespace); err != nil {
				return nil, err
			}
		}
		if w.HoldsLease(holders) {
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
		for _, missing := range p.prerequisites.missing[component.Name] {
			waiting := p.moving(component.Name)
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

// checkWrites lets admission or RBAC refuse before the rollout's first change, and not after it.
func (p *preview) checkWrites(ctx context.Context) (findings compat.Findings, err error) {
	reported := map[string]bool{}
	for _, err := range p.tryWrites(ctx) {
		if err == nil || errors.Is(err, kube.ErrChanged) || reported[err.Error()] {
			continue
		}
		if fault.KindOf(err) == fault.Unavailable {
			return nil, err
		}
		reported[err.Error()] = true
		findings = append(findings, compat.Finding{
			Rule:     "write-refused",
			Severity: compat.Error,
			Firm:     true,
			Objects:  []string{p.env.Name},
			Message:  "A dry run was refused: " + err.Error(),
			Remedy:   "Mend what it names, or give Holdfast the rights in deploy/rbac.yaml.",
		})
	}
	return findings, nil
}

// tryWrites sends the rollout's writes as dry runs, and returns the answer to each.
func (p *preview) tryWrites(ctx context.Context) (answers []error) {
	dry := p.dryRun()
	notes := p.notes()
	answers = append(answers, dry.hold(ctx, p.goal, p.impact, notes, nil))
	answers = append(answers, dry.writeConfig(ctx, p.goal, notes))
	for _, e := range p.impact.Workloads {
		w := e.Workload()
		if !w.Kind.CanBeHeld() || w.IsPausedByOthers() {
			continue
		}
		if e.Moves() {
			w.Holder = p.holder() // By its wave, it will have been held.
		}
		answers = append(answers, dry.resume(ctx, p.goal, w))
	}
	for _, wave := range p.impact.Waves {
		w, _ := p.cluster.Find(wave.Workloads[0])
		at := slices.IndexFunc(w.Sets, func(set waves.ReplicaSet) bool { return set.Replicas > 0 })
		if wave.Reduced && at >= 0 {
			answers = append(answers, dry.client.Shrink(ctx, w.Namespace, w.Sets[at]))
		}
	}
	return answers
}
