package release

import (
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
)

// Matrices returns what every release that was ever published ships, highest first. A cluster may still run a withdrawn one.
func Matrices(project *config.Project, history plan.History) (matrices []matrix.Matrix) {
	for _, past := range history {
		if len(past.Shipped) > 0 {
			matrices = append(matrices, matrixOf(project, past.Version.String(), past.Shipped))
		}
	}
	return matrices
}
