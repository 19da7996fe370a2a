package catalogue

import (
	"maps"
	"slices"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/consumer"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
)

// WithPast gives a matrix the tags and digests of other releases, by which a file's stale references are known.
// The plan's baselines stand in for releases that were never imported.
func WithPast(m matrix.Matrix, history plan.History, p plan.Plan) matrix.Matrix {
	m.Components = slices.Clone(m.Components)
	for i := range m.Components {
		c := &m.Components[i]
		entries := entriesOf(history, c.Name)
		if planned := p.Component(c.Name); planned != nil && planned.Baseline != nil {
			entries = append(entries, planned.Baseline.Component)
		}
		digests := map[string]bool{}
		for _, entry := range entries {
			digests[entry.Digest] = true
		}
		delete(digests, "")
		delete(digests, c.Digest)
		c.OtherDigests = slices.Sorted(maps.Keys(digests))
		c.OtherTags = slices.DeleteFunc(tagsOf(entries), c.HasTag)
	}
	return m
}

// WithNames gives a matrix the mirrors and upstreams that a project has now.
func WithNames(m matrix.Matrix, project *config.Project) matrix.Matrix {
	m.Components = slices.Clone(m.Components)
	for i := range m.Components {
		c := &m.Components[i]
		if component := project.Successor(c.Name, c.Image); component != nil {
			c.Mirrors = component.Mirrors
			c.Upstream = component.Upstream
		}
	}
	return m
}

func entriesOf(history plan.History, component string) (entries []matrix.Component) {
	for _, past := range history {
		if entry, found := past.Entry(component); found {
			entries = append(entries, entry.Component)
		}
	}
	return entries
}

func tagsOf(entries []matrix.Component) []string {
	tags := map[string]bool{}
	for _, entry := range entries {
		for _, tag := range append([]string{entry.Tag, entry.PinTag}, entry.Aliases...) {
			tags[tag] = true
		}
	}
	delete(tags, "")
	return slices.Sorted(maps.Keys(tags))
}

// unusualTags returns, by component, the tags of its releases that could be taken for variants, such as v2.0.0-canary.
// A rollout stores its goal, so that gets only these of all the past.
func unusualTags(project *config.Project, history plan.History) map[string][]string {
	unusual := map[string][]string{}
	for _, c := range project.Components {
		for _, tag := range tagsOf(entriesOf(history, c.Name)) {
			if consumer.IsVariant(imageref.Ref{Tag: tag}, matrix.Component{}) {
				unusual[c.Name] = append(unusual[c.Name], tag)
			}
		}
	}
	return unusual
}

// WithPast gives one of the catalogue's matrices all the tags and digests of the others.
func (c Catalogue) WithPast(m matrix.Matrix) matrix.Matrix {
	return WithPast(m, c.history, plan.Plan{})
}
