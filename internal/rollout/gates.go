package rollout

import (
	"context"
	"time"

	"github.com/holdfast-release/holdfast/internal/config"
)

// gates is how the components' prerequisites stand.
type gates struct {
	closed     map[string][]config.Gate
	startAfter map[string]time.Time
}

// never is later than any pod, for a prerequisite that is still to come.
var never = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

func (s *site) readGates(ctx context.Context) (gates, error) {
	g := gates{closed: map[string][]config.Gate{}, startAfter: map[string]time.Time{}}
	if s.client == nil {
		return g, nil
	}
	for _, component := range s.project.Components {
		for _, gate := range component.Gates {
			object, condition := gate.Awaits()
			since, err := s.client.Since(ctx, object, condition)
			if err != nil {
				return g, err
			}
			// A pod made in the same second could not be told from an older one, and would be restarted again.
			if since.IsZero() || gate.ReadAtStart && time.Since(since).Abs() < time.Second {
				since, g.closed[component.Name] = never, append(g.closed[component.Name], gate)
			}
			if gate.ReadAtStart && since.After(g.startAfter[component.Name]) {
				g.startAfter[component.Name] = since
			}
		}
	}
	return g, nil
}

func (g gates) closedFor(components []string) (closed []config.Gate) {
	for _, component := range components {
		closed = append(closed, g.closed[component]...)
	}
	return closed
}
