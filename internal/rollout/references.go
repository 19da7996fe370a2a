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
	return slices.Concat(p.checkCopies(lookUp), p.checkEntries(), p.checkUnreached())
}

// checkCopies asks each mirror for the image that pods will pull from it.
func (p *preview) checkCopies(lookUp consumer.LookUp) (findings compat.Findings) {
	users := map[string][]string{}
	components := map[string]string{}
	for component, reference := range p.goal.Configured {
		if reference != "" && reference != p.settings.Before[component] {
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
		if finding, found := checkCopy(c, reference, lookUp); found {
			finding.Objects = slices.Compact(users[reference])
			findings = append(findings, finding)
		}
	}
	return findings
}

// checkCopy judges one reference that is to be written.
func checkCopy(c matrix.Component, reference string, lookUp consumer.LookUp) (_ compat.Finding, found bool) {
	problem, isFatal := consumer.CheckCopy(c, reference, lookUp)
	finding := compat.Finding{Rule: "mirror", Severity: compat.Warning, Message: problem + "."}
	switch {
	case isFatal:
		finding.Severity = compat.Error
	case problem != "":
		finding.Remedy = fmt.Sprintf("See that the cluster gets the release's image from %s.", reference)
	default:
		return compat.Finding{}, false
	}
	return finding, true
}

// checkEntries finds a component that the controller would go on writing at another release.
func (p *preview) checkEntries() (findings compat.Findings) {
	for _, reference := range p.goal.Kept {
		c, lacks := p.goal.Lacks(reference)
		if !lacks {
			continue
		}
		findings = append(findings, compat.Finding{
			Rule:     "settings-differ",
			Severity: compat.Error,
			Objects:  []string{p.env.ConfigMap.String()},
			Message: fmt.Sprintf("The ConfigMap sets %s both as %s and as %s. A rollout writes only the first, "+
				"as it keeps one way back for each component.", c.Name, p.settings.Before[c.Name], reference),
			Remedy: fmt.Sprintf("Make them the same, or mark the second \"# %s\".", consumer.Marker),
		})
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
				m.Note = "it does not say what the component's setting says, so the way back could not restore it"
			}
			findings = append(findings, compat.Finding{
				Rule:     "reference-left",
				Severity: compat.Warning,
				Objects:  []string{p.env.ConfigMap.String()},
				Message:  fmt.Sprintf("The ConfigMap would keep what is not the release's, in %s at what would be %s.", key, m),
				Remedy:   fmt.Sprintf("Update it yourself, or mark it \"# %s\".", consumer.Marker),
			})
		}
	}
	return findings
}
