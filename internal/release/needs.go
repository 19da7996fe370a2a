package release

import (
	"slices"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/plan"
)

// unpublishedNeed returns a component that another needs, directly or not, and whose image is still to come; or "".
// The lead is built from the others' digests, so it is last whoever needs it.
func unpublishedNeed(project *config.Project, steps []plan.Step, name string) string {
	for needed, i := []string{name}, 0; i < len(needed); i++ {
		component, err := project.Component(needed[i])
		if err != nil {
			continue
		}
		if i > 0 && !component.Lead && slices.ContainsFunc(steps, func(step plan.Step) bool {
			return step.Kind == plan.ImageStep && step.Component == component.Name && step.Status != plan.Done
		}) {
			return component.Name
		}
		for _, next := range component.Needs {
			if !slices.Contains(needed, next) {
				needed = append(needed, next)
			}
		}
	}
	return ""
}
