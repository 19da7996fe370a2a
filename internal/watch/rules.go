package watch

import (
	"context"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/version"
)

// checked adds to a plan the compatibility rules that it breaks and, for a final version, the tests that it lacks.
func (w *Watcher) checked(ctx context.Context, project *config.Project, v version.Version, p plan.Plan) (plan.Plan, error) {
	mix, digests := compat.Mix{}, compat.Digests{}
	for _, c := range p.Components {
		mix[c.Name] = c.Tag
		// The lead is built after the rest, from their digests, so no earlier test can have had it.
		if component, err := project.Component(c.Name); err != nil || !component.Lead || c.Digest != "" {
			digests[c.Name] = c.Digest
		}
	}
	for _, f := range project.Compatibility.Check(mix, project.Outside()) {
		if f.Blocks() {
			p.Conflicts = append(p.Conflicts, plan.Problem{Code: "incompatible", Message: f.Message + " " + f.Remedy})
		}
	}
	if !v.IsFinal() || len(project.RequiredTests) == 0 {
		return p, nil
	}
	results, err := w.Store.LatestResults(ctx, project.Name)
	for _, f := range results.Check(project.RequiredTests, compat.BeforeFinal, digests) {
		if f.Blocks() {
			p.Gaps = append(p.Gaps, plan.Problem{Code: f.Rule, Message: f.Message + " " + f.Remedy})
		}
	}
	return p, err
}
