package rollout

import (
	"context"
	"errors"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/rollout/machine"
)

// checkWrites sends the rollout's writes as dry runs, so that admission or RBAC refuses before the first change.
func (p *preview) checkWrites(ctx context.Context) (findings compat.Findings, err error) {
	record, _ := p.records()
	actions, err := machine.TrialWrites(record, p.cluster, p.impact)
	answers := []error{err}
	dry := p.client.DryRun()
	for _, action := range actions {
		err := write(ctx, dry, action)
		if errors.Is(err, kube.ErrChanged) {
			continue
		}
		if fault.KindOf(err) == fault.Unavailable {
			return nil, err
		}
		answers = append(answers, err)
	}
	reported := map[string]bool{}
	for _, err := range answers {
		if err == nil || reported[err.Error()] {
			continue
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
