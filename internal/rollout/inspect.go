package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// inspect makes the checks that need the live cluster.
func (p *preview) inspect(ctx context.Context, from, to compat.Mix) (compat.Findings, error) {
	elections, err := p.checkElections(ctx)
	if p.client == nil {
		return append(elections, compat.Finding{Rule: "sample", Severity: compat.Info, Message: "This is a listing, so Leases, gates, live values and admission were not checked."}), err
	}
	values, valuesErr := p.checkValues(ctx, from, to)
	admission, admissionErr := p.tryWrites(ctx)
	return slices.Concat(elections, values, p.checkGates(), admission), errors.Join(err, valuesErr, admissionErr)
}

// leftovers reports the marks of a rollout.
func (s *site) leftovers() compat.Findings {
	goal := waves.Goal{Components: s.components()}
	var marked []string
	for _, w := range s.cluster.Workloads {
		if s.holds(w) || (w.Holder != "" || w.Saved != nil) && goal.RoleOf(w) != "" {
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
		Rule: "unfinished-rollout", Severity: compat.Error, Firm: true, Objects: marked, Message: "The cluster has the marks of a rollout that has not ended.",
		Remedy: "Let it end. If its record is lost, \"holdfast rollout release-holds\" restores what ran before.",
	}}
}

// checkElections finds the controllers whose old and new pods would both be at work.
func (p *preview) checkElections(ctx context.Context) (findings compat.Findings, err error) {
	for _, e := range p.impact.Workloads {
		w := e.Workload()
		isController := slices.ContainsFunc(e.Changes, func(change waves.Change) bool {
			component, err := p.project.Component(change.Component)
			return e.Role == waves.Controller || err == nil && component.Controller
		})
		if !isController || !e.Restarts || !w.Overlaps || w.AsksForElection() {
			continue
		}
		var holders []string
		if p.client != nil {
			if holders, err = p.client.LeaseHolders(ctx, w.Namespace); err != nil {
				return nil, err
			}
		}
		if !w.HoldsLease(holders) {
			findings = append(findings, compat.Finding{
				Rule: "two-controllers", Severity: compat.Error, Objects: []string{w.Key()},
				Message: fmt.Sprintf("%s is upgraded by rolling, has no flag for leader election and holds no Lease. The old and the new controller would each write their own templates.", w.Key()),
				Remedy:  "Turn leader election on first, or set its strategy to {type: Recreate, rollingUpdate: null}.",
			})
		}
	}
	return findings, nil
}

func (p *preview) checkValues(ctx context.Context, from, to compat.Mix) (findings compat.Findings, err error) {
	for _, rule := range p.project.ChangedValues {
		value := rule.AtRisk(from, to)
		if value == "" {
			continue
		}
		switch objects, served, err := p.client.Matching(ctx, rule.APIVersion, rule.Kind, rule.Path(), value); {
		case err != nil:
			return nil, err
		case !served:
			findings = append(findings, compat.Finding{
				Rule: "changed-value", Severity: compat.Warning, Objects: []string{rule.Kind}, Remedy: "If it should, correct the rule's apiVersion and kind.",
				Message: fmt.Sprintf("The cluster serves no %s in %s, so none was checked.", rule.Kind, rule.APIVersion),
			})
		case len(objects) > 0:
			findings = append(findings, rule.Finding(value, objects))
		}
	}
	return findings, nil
}

func (p *preview) checkGates() (findings compat.Findings) {
	for _, component := range p.project.Components {
		var waiting []string
		for _, e := range p.impact.Workloads {
			if len(p.gates.closed[component.Name]) > 0 && e.Moves() && slices.Contains(p.goal.Runs(e.Workload()), component.Name) {
				waiting = append(waiting, e.Key())
			}
		}
		for _, gate := range p.gates.closed[component.Name] {
			if len(waiting) > 0 && !p.goal.Back {
				findings = append(findings, compat.Finding{
					Rule: "gate", Severity: compat.Warning, Objects: waiting, Message: fmt.Sprintf("%s will be held until %s.", component.Name, gate),
					Remedy: fmt.Sprintf("Install that before the rollout, or within %s of reaching it.", p.env.Timeout),
				})
			}
		}
	}
	return findings
}

// trial returns the site with writes that are only tried.
func (s *site) trial() *site {
	dry := *s
	dry.client, dry.record = s.client.DryRun(), func(string, string) error { return nil }
	return &dry
}

// tryWrites sends the rollout's writes as dry runs, so that admission or RBAC refuses before the first change and not after it.
func (p *preview) tryWrites(ctx context.Context) (findings compat.Findings, err error) {
	dry, notes := p.trial(), p.notes()
	tried := []error{dry.hold(ctx, p.goal, p.impact, notes, nil), dry.writeConfig(ctx, p.goal, notes)}
	for _, e := range p.impact.Workloads {
		if w := e.Workload(); w.Kind == waves.Deployment && !w.IsPausedByOthers() {
			if e.Moves() {
				w.Holder = p.holder()
			}
			tried = append(tried, dry.resume(ctx, p.goal, w))
		}
	}
	for _, wave := range p.impact.Waves {
		w, _ := p.cluster.Find(wave.Workloads[0])
		if at := slices.IndexFunc(w.Sets, func(set waves.ReplicaSet) bool { return set.Replicas > 0 }); wave.Reduced && at >= 0 {
			tried = append(tried, dry.client.Shrink(ctx, w.Namespace, w.Sets[at]))
		}
	}
	for _, err := range tried {
		switch {
		case err == nil, errors.Is(err, kube.ErrChanged):
		case fault.KindOf(err) == fault.Unavailable:
			return nil, err
		case !slices.ContainsFunc(findings, func(f compat.Finding) bool { return f.Message == refusedWrite+err.Error() }):
			findings = append(findings, compat.Finding{
				Rule: "write-refused", Severity: compat.Error, Firm: true, Objects: []string{p.env.Name},
				Message: refusedWrite + err.Error(), Remedy: "Mend what it names, or give Holdfast the rights in deploy/rbac.yaml.",
			})
		}
	}
	return findings, nil
}

const refusedWrite = "A dry run was refused: "
