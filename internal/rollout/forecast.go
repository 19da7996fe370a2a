package rollout

import (
	"context"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/release"
)

// Forecast is Impact for a plan that has not been released. Each image that it would publish counts as new.
func (s *Service) Forecast(ctx context.Context, project *config.Project, env *config.Environment, planned plan.Plan) (Impact, error) {
	p, err := s.previewOf(ctx, project, env, "", func(catalogue) (matrix.Matrix, error) { return release.Expected(project, planned), nil })
	if err != nil {
		return Impact{}, err
	}
	return p.view(), nil
}
