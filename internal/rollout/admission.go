package rollout

import (
	"context"
	"errors"
	"slices"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/waves"
)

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
