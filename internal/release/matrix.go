package release

import (
	"context"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/catalogue"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/version"
)

// Matrix returns what a published release ships; for "", the highest.
func (s *Service) Matrix(
	ctx context.Context, by access.Actor, project *config.Project, name string,
) (matrix.Matrix, error) {
	if err := by.Authorise(access.Read, project.Name); err != nil {
		return matrix.Matrix{}, err
	}
	if name == "" {
		return s.highestMatrix(ctx, project)
	}
	r, err := s.load(ctx, project, name)
	if err != nil {
		return matrix.Matrix{}, err
	}
	if r.PublishedAt == nil {
		return matrix.Matrix{}, fault.NotFound.Errorf(
			"%s %s is %s, and only a published release has a matrix", project.Name, r.Version, r.State)
	}
	m := catalogue.Matrix(project.Name, r.Version, r.Shipped)
	if r.Progress.Withdrawal != nil {
		m.Withdrawn = r.Progress.Withdrawal.Reason
	}
	return m, nil
}

// TracedMatrix is Matrix with all that a stale reference to its images can be known by.
func (s *Service) TracedMatrix(
	ctx context.Context, by access.Actor, project *config.Project, name string,
) (matrix.Matrix, error) {
	m, err := s.Matrix(ctx, by, project, name)
	if err != nil {
		return matrix.Matrix{}, err
	}
	r, err := s.load(ctx, project, m.Version)
	if err != nil {
		return matrix.Matrix{}, err
	}
	history, err := s.Store.History(ctx, project.Name)
	return catalogue.WithNames(catalogue.WithPast(m, history, r.Plan), project), err
}

func (s *Service) highestMatrix(ctx context.Context, project *config.Project) (matrix.Matrix, error) {
	history, err := s.Store.History(ctx, project.Name)
	if err != nil {
		return matrix.Matrix{}, err
	}
	published := history.Below(version.Version{})
	if len(published) == 0 {
		return matrix.Matrix{}, fault.NotFound.Errorf(
			"%s has no published release yet: make one with \"holdfast release\"", project.Name)
	}
	return catalogue.Matrix(project.Name, published[0].Version.String(), published[0].Shipped), nil
}
