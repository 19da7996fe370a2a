package release

import (
	"context"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/plan"
)

// higherTimeout keeps a write-back's host from holding up a list of changes.
const higherTimeout = 2 * time.Second

// Changes returns the watch's changes of a line, with an id that an order can name.
func (s *Service) Changes(
	ctx context.Context, by access.Actor, project *config.Project, line string,
) (plan.Plan, error) {
	changes, err := s.Watch.Changes(ctx, by, project, line)
	if err != nil {
		return plan.Plan{}, err
	}
	changes.ID = s.engine(project).identify(ctx, project, changes)
	return changes, nil
}

// identify returns the id that a plan will have once it is frozen.
func (e *engine) identify(ctx context.Context, project *config.Project, p plan.Plan) string {
	e.freezeTargets(project, &p)
	if w := project.WriteBack; w != nil {
		p.WriteBack = &plan.WriteBack{Via: w.Via, Branch: w.Branch}
		if w.InLead() {
			p.WriteBack.Branch = p.Lead().Ref
		}
		// No scan knows another repository's default branch. Plan.HasID allows for that.
		if p.WriteBack.Branch != "" {
			ctx, cancel := context.WithTimeout(ctx, higherTimeout)
			defer cancel()
			// After an error, the worst is an id that an order is refused with.
			p.WriteBack.Higher, _ = e.follows(ctx, &p)
		}
	}
	p.Identify()
	return p.ID
}
