package rollout

import (
	"context"
	"slices"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/consumer"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/release"
	"github.com/holdfast-release/holdfast/internal/version"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// catalogue is a project's releases.
type catalogue struct {
	history plan.History
	// releases were all published once, and are highest first.
	releases []matrix.Matrix
}

func (s *Service) catalogue(ctx context.Context, project *config.Project) (catalogue, error) {
	history, err := s.Store.History(ctx, project.Name)
	return catalogue{history: history, releases: release.Matrices(project, history)}, err
}

func (c catalogue) release(name string) (matrix.Matrix, error) {
	v, err := version.Parse(name)
	if err != nil {
		return matrix.Matrix{}, err
	}
	if at := slices.IndexFunc(c.releases, func(m matrix.Matrix) bool { return sameVersion(m.Version, name) }); at >= 0 {
		return c.releases[at], nil
	}
	if past, known := c.history.Find(v); known {
		return matrix.Matrix{}, fault.Refused.Errorf("%s is %s, and only a published release has images", name, past.State)
	}
	return matrix.Matrix{}, fault.NotFound.Errorf("there is no release %s: \"holdfast releases\" lists them, and \"holdfast plan\" checks one that is still to be made", name)
}

// standing returns the versions of the releases that have not been withdrawn.
func (c catalogue) standing() (versions []string) {
	for _, past := range c.history {
		if past.State == plan.Published {
			versions = append(versions, past.Version.String())
		}
	}
	return versions
}

// versionOf returns the version of the image behind a use: that of its release, or failing that its tag.
func (c catalogue) versionOf(use waves.Use, running matrix.Matrix) string {
	reference := imageref.Split(use.Reference)
	for _, m := range slices.Concat([]matrix.Matrix{running}, c.releases) {
		if component, ok := m.Find(use.Component); ok && consumer.Names(reference, component) {
			return component.Tag
		}
	}
	return reference.Tag
}

// mix returns the version that most pods run, for each component. The release stands in for one that runs nowhere.
func (c catalogue) mix(uses []waves.Use, running matrix.Matrix) compat.Mix {
	mix := compat.MixOf(running)
	for _, use := range slices.Backward(uses) {
		mix[use.Component] = c.versionOf(use, running)
	}
	return mix
}
