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

type forecasts struct {
	mutex   sync.Mutex
	entries map[string]*forecastEntry
}

type forecastEntry struct {
	forecast
	done chan struct{}
}

func (v *visit) forecast(p plan.Plan) (all []forecast) {
	deadline, cancel := context.WithTimeout(v.ctx, forecastWait)
	defer cancel()
	var entries []*forecastEntry
	for _, env := range v.project.Environments {
		rollouts, project := v.Rollouts, v.project
		entries = append(entries, v.forecasts.get(project.Name+" "+env.Name+" "+p.ID, func(ctx context.Context) (rollout.Impact, error) {
			return rollouts.Forecast(ctx, project, env, p)
		}))
	}
	for i, entry := range entries {
		select {
		case <-entry.done:
		case <-deadline.Done():
		}
		f := forecast{Pending: true}
		select {
		case <-entry.done:
			f = entry.forecast
		default:
		}
		f.Name = v.project.Environments[i].Name
		all = append(all, f)
	}
	return all
}

func (f *forecasts) get(key string, compute func(context.Context) (rollout.Impact, error)) *forecastEntry {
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

func (f *forecasts) forget(key string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	delete(f.entries, key)
}
