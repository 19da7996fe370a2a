package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/consumer"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
)

// checkReferences finds what would be written and cannot be pulled, and what in the ConfigMap would stay stale.
// A rollback returns to what ran, so it is spared both.
func (s *Service) checkReferences(ctx context.Context, p *preview) compat.Findings {
	if p.goal.Back || p.goal.External {
		return nil
	}
	lookUp := consumer.Asking(ctx, s.Registry.Digest)
	if p.client == nil {
		// Any viewer can send a listing, and must not choose the hosts that Holdfast calls.
		lookUp = func(matrix.Component, imageref.Ref) (string, error) { return "", errors.New("this is a listing") }
	}
	return append(p.checkCopies(lookUp), p.checkUnreached()...)
}

// checkCopies asks each mirror for the image that pods will pull from it.
func (p *preview) checkCopies(lookUp consumer.LookUp) (findings compat.Findings) {
	users := map[string][]string{}
	components := map[string]string{}
	for component, reference := range p.goal.Configured {
		if reference != p.settings.Before[component] {
			users[reference] = []string{p.env.ConfigMap.String()}
			components[reference] = component
		}
	}
	for _, e := range p.impact.Workloads {
		for _, reference := range p.goal.ImagesToSet(e.Workload()) {
			c, _ := p.goal.Owner(reference)
			users[reference] = append(users[reference], e.Key())
			components[reference] = c.Name
		}
	}
	for _, reference := range slices.Sorted(maps.Keys(users)) {
		c, _ := p.target.Find(components[reference])
		problem, isKnown := consumer.CheckCopy(c, reference, lookUp)
		finding := compat.Finding{Rule: "mirror", Objects: slices.Compact(users[reference]), Message: problem + "."}
		switch {
		case problem == "":
			continue
		case isKnown:
			finding.Severity = compat.Error
		default:
			finding.Severity = compat.Warning
			finding.Remedy = fmt.Sprintf("See that the cluster can pull %s.", reference)
		}
		findings = append(findings, finding)
	}
	return findings
}

// checkUnreached reads the ConfigMap as the rollout would leave it.
func (p *preview) checkUnreached() (findings compat.Findings) {
	after, err := consumer.SetReferences(p.goal.Components, p.cluster.ConfigMap.Data, p.goal.Configured)
	if err != nil {
		return nil // The dry run says so.
	}
	unreached := consumer.Unreached(p.releases.WithPast(p.target).Components, after)
	for _, key := range slices.Sorted(maps.Keys(unreached)) {
		for _, m := range unreached[key] {
			if m.Outcome == consumer.Edited {
				m.Note = "only its tag or digest ties it to the component, which is too little for the way back"
			}
			findings = append(findings, compat.Finding{
				Rule:     "reference-left",
				Severity: compat.Warning,
				Objects:  []string{p.env.ConfigMap.String()},
				Message:  fmt.Sprintf("The ConfigMap keeps a reference that is not the release's, in %s at %s.", key, m),
				Remedy:   fmt.Sprintf("Update it yourself, or mark it \"# %s\".", consumer.Marker),
			})
		}
	}
	return findings
}
