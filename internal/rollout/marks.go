package rollout

import (
	"github.com/holdfast-release/holdfast/internal/catalogue"
	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// checkMarks reports the marks that a rollout has left in the cluster.
func (s *snapshot) checkMarks() compat.Findings {
	goal := waves.Goal{Components: catalogue.Configured(s.project)}
	var marked []string
	for _, w := range s.cluster.Workloads {
		hasMark := w.Holder != "" || w.Saved != nil || w.IsHeld()
		if w.Holder == holderOf(s.project.Name, s.env.Name) || hasMark && goal.RoleOf(w) != "" {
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
