package dashboard

import (
	"context"
	"sync"
	"time"

	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/rollout"
)

const (
	// forecastLife keeps open pages, which reload all the time, from listing the cluster each time.
	forecastLife = 20 * time.Second
	// forecastWait keeps a slow cluster from holding up the page. Its figure arrives with a later reload.
	forecastWait    = 1500 * time.Millisecond
	forecastTimeout = time.Minute
)

// forecast is how many pods a plan would restart in one environment.
type forecast struct {
	rollout.Impact
	Name, Error string
	Pending     bool
}

type forecastCache struct {
	mutex   sync.Mutex
	entries map[string]*forecastEntry
}

type forecastEntry struct {
	forecast
	done chan struct{}
}

// forecasts returns one for each of the project's environments.
func (r *request) forecasts(p plan.Plan) (all []forecast) {
	deadline, cancel := context.WithTimeout(r.ctx, forecastWait)
	defer cancel()
	var entries []*forecastEntry
	for _, env := range r.project.Environments {
		// This outlives the request, so it must not use r.Context, which gin reuses.
		compute := func(ctx context.Context) (rollout.Impact, error) {
			return r.Rollouts.Forecast(ctx, r.by, r.project, env, p)
		}
		entries = append(entries, r.dashboard.forecasts.get(r.project.Name+" "+env.Name+" "+p.ID, compute))
	}
	for i, entry := range entries {
		f := entry.wait(deadline)
		f.Name = r.project.Environments[i].Name
		all = append(all, f)
	}
	return all
}

// wait returns the forecast, or a pending one if it is not done when ctx ends.
func (e *forecastEntry) wait(ctx context.Context) forecast {
	select {
	case <-e.done:
	case <-ctx.Done():
	}
	// If both were ready, the first select may have chosen either.
	select {
	case <-e.done:
		return e.forecast
	default:
		return forecast{Pending: true}
	}
}

func (f *forecastCache) get(key string, compute func(context.Context) (rollout.Impact, error)) *forecastEntry {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.entries[key] == nil {
		entry := &forecastEntry{done: make(chan struct{})}
		f.entries[key] = entry
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), forecastTimeout)
			defer cancel()
			var err error
			if entry.Impact, err = compute(ctx); err != nil {
				entry.Error = err.Error()
			}
			close(entry.done)
			time.AfterFunc(forecastLife, func() { f.forget(key) })
		}()
	}
	return f.entries[key]
}

func (f *forecastCache) forget(key string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	delete(f.entries, key)
}
