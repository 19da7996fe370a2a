package rollout

import (
	"context"
	"time"

	"github.com/holdfast-release/holdfast/internal/config"
)

// prerequisites is how the components' "gates" stand in a cluster. Both maps are by component.
type prerequisites struct {
	missing map[string][]config.Gate
	// startAfter is when the last one appeared that a component looks for only at its start.
	startAfter map[string]time.Time
}

// never is later than any pod, for a prerequisite that is still to come.
var never = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

func (s *snapshot) readPrerequisites(ctx context.Context) (prerequisites, error) {
	p := prerequisites{missing: map[string][]config.Gate{}, startAfter: map[string]time.Time{}}
	if s.client == nil {
		return p, nil
	}
	for _, component := range s.project.Components {
		for _, needed := range component.Gates {
			object, condition := needed.Awaits()
			since, err := s.client.Since(ctx, object, condition)
			if err != nil {
				return p, err
			}
			// A pod made in the same second could not be told from an older one, and would be restarted again.
			isTooNew := needed.ReadAtStart && time.Since(since).Abs() < time.Second
			if since.IsZero() || isTooNew {
				since = never
				p.missing[component.Name] = append(p.missing[component.Name], needed)
			}
			if needed.ReadAtStart && since.After(p.startAfter[component.Name]) {
				p.startAfter[component.Name] = since
			}
		}
	}
	return p, nil
}

func (p prerequisites) missingFor(components []string) (missing []config.Gate) {
	for _, component := range components {
		missing = append(missing, p.missing[component]...)
	}
	return missing
}
