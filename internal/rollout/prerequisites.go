package rollout

import (
	"context"
	"time"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// prerequisites is how the components' "gates" stand in a cluster. Both maps are by component.
type prerequisites struct {
	missing map[string][]config.Gate
	// startAfter is when the last one appeared that a component looks for only at its start.
	startAfter map[string]time.Time
}

// never is later than any pod, for a prerequisite that is still to come.
var never = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// readPrerequisites finds nothing missing without a client, as for a listing.
func readPrerequisites(ctx context.Context, client *kube.Client, gates map[string][]config.Gate) (prerequisites, error) {
	p := prerequisites{missing: map[string][]config.Gate{}, startAfter: map[string]time.Time{}}
	if client == nil {
		return p, nil
	}
	for component, ownGates := range gates {
		for _, needed := range ownGates {
			object, condition := needed.Awaits()
			since, err := client.Since(ctx, object, condition)
			if err != nil {
				return p, err
			}
			// A pod made in the same second could not be told from an older one, and would be restarted again.
			isTooNew := needed.ReadAtStart && time.Since(since).Abs() < time.Second
			if since.IsZero() || isTooNew {
				since = never
				p.missing[component] = append(p.missing[component], needed)
			}
			if needed.ReadAtStart && since.After(p.startAfter[component]) {
				p.startAfter[component] = since
			}
		}
	}
	return p, nil
}

// readLeases takes a refusal for no Leases, as that must not block the way back. The rollout says that it saw none.
func readLeases(ctx context.Context, client *kube.Client, namespaces []string) (all []waves.Lease, err error) {
	for _, namespace := range namespaces {
		leases, err := client.Leases(ctx, namespace)
		if fault.KindOf(err) == fault.Unavailable {
			return nil, err
		}
		all = append(all, leases...)
	}
	return all, nil
}
