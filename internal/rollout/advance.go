package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// A rollout looks again after several times as long as its last look took, so a large cluster is asked less often.
const (
	restFactor   = 4
	shortestRest = 250 * time.Millisecond
	// idleRest is the least for one that waits for a person or another program.
	idleRest    = time.Second
	longestRest = 15 * time.Second
	// maxEvents bounds what a rollout that is left halted can gather.
	maxEvents = 200
)

// run is one call of Advance.
type run struct {
	*site
	*store.Rollout
	service *Service
	goal    waves.Goal
	gates   gates
	now     time.Time
}

// errStorage marks a failure of Holdfast's own database, which says nothing about the rollout.
var errStorage = errors.New("storing the rollout")

func storing(err error) error {
	if err != nil {
		return fmt.Errorf("%w: %w", errStorage, err)
	}
	return nil
}

// Advance takes the next step of a rollout, whose id is the subject of its job. It returns how long to wait
// before calling it again, or 0 once the rollout has ended. One that is halted has not: its holds need tending.
func (s *Service) Advance(ctx context.Context, project *config.Project, subject string) (rest time.Duration, err error) {
	id, err := strconv.ParseInt(subject, 10, 64)
	if err != nil {
		return 0, err
	}
	asked, err := s.Store.Rollout(ctx, project.Name, id)
	if err != nil || !isActive(asked) {
		return 0, err
	}
	err = s.exclusively(ctx, project, asked.Environment, func(env *config.Environment, latest *store.Rollout) (err error) {
		if latest.ID == id && isActive(latest) {
			rest, err = (&run{site: &site{project: project, env: env}, Rollout: latest, service: s, now: store.Now()}).advance(ctx)
		}
		return err
	})
	return rest, err
}

func (r *run) advance(ctx context.Context) (time.Duration, error) {
	was := r.State
	here, err := visit(ctx, r.project, r.env, "")
	rest := max(restFactor*time.Since(r.now), shortestRest)
	if err = cmp.Or(needCluster(r.env), err); err == nil {
		r.site, here.record = here, func(action, detail string) error { return r.audit(ctx, r.service.Store, action, detail) }
		err = r.step(ctx)
	}
	switch {
	case ctx.Err() != nil, errors.Is(err, errStorage):
		return 0, errors.Join(ctx.Err(), err)
	case was == waves.Halted:
		// Its reason stays, whatever else goes wrong.
		if err != nil {
			r.service.Log.Warn("the holds of a halted rollout cannot be tended", "project", r.Project, "environment", r.Environment, "error", err)
			rest = longestRest
		}
	case err == nil, errors.Is(err, kube.ErrChanged):
		r.Progress.Error, r.Notes.FailingSince = "", time.Time{}
	case fault.KindOf(err) == fault.Unavailable && r.since(&r.Notes.FailingSince) < r.env.Timeout:
		r.Progress.Error, rest = err.Error(), max(rest, r.since(&r.Notes.FailingSince)/2)
	default:
		r.State, r.Progress.Error, r.Progress.Detail = waves.Halted, err.Error(), ""
	}
	if r.State != waves.Running && r.State != waves.Aborting && r.Progress.Current() == nil || r.State == waves.Halted {
		rest = max(rest, idleRest)
	}
	rest = min(rest, longestRest)
	r.DueAt = store.Now().Add(rest)
	if !r.State.HasEnded() {
		return rest, r.save(ctx, was)
	}
	var release string
	if r.State == waves.Completed {
		release = r.Version
	}
	r.Progress.Held, r.Progress.Detail, r.Progress.Planned = 0, "", []waves.Wave{}
	if err := r.service.observe(ctx, r.project, r.env, release, false); err != nil {
		return 0, err
	}
	return 0, r.save(ctx, was)
}

// save stores the progress, and records a change of state.
func (r *run) save(ctx context.Context, was waves.State) error {
	return storing(r.service.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.SaveRollout(ctx, r.Rollout); err != nil || r.State == was {
			return err
		}
		return r.audit(ctx, tx, "rollout."+string(r.State), r.Progress.Error)
	}))
}

func (r *run) audit(ctx context.Context, db *store.Store, action, detail string) error {
	r.service.Log.Info(action, "project", r.Project, "environment", r.Environment, "rollout", r.ID, "detail", detail)
	return storing(db.Audit(ctx, auditOf(access.System, r.Rollout, action, detail)))
}

// since returns how long ago a time was, and starts it if it is zero.
func (r *run) since(start *time.Time) time.Duration {
	if start.IsZero() {
		*start = r.now
	}
	return r.now.Sub(*start)
}

// await says what the rollout waits for, and fails once that has been the same for too long.
func (r *run) await(format string, args ...any) error {
	what := fmt.Sprintf(format, args...)
	if r.Progress.Detail != "Waiting until "+what+"." {
		r.Progress.Detail, r.Notes.WaitingSince = "Waiting until "+what+".", r.now
	}
	if r.since(&r.Notes.WaitingSince) > r.env.Timeout {
		return fmt.Errorf("waited %s in vain until %s", r.env.Timeout, what)
	}
	return nil
}

func (r *run) notice(format string, args ...any) {
	r.Progress.Events = append(r.Progress.Events, waves.Event{At: r.now, Message: fmt.Sprintf(format, args...)})
	r.Progress.Events = r.Progress.Events[max(len(r.Progress.Events)-maxEvents, 0):]
}

// Finish advances a rollout until it ends, for a process that has no job queue.
func (s *Service) Finish(ctx context.Context, project *config.Project, id int64) error {
	for {
		rest, err := s.Advance(ctx, project, strconv.FormatInt(id, 10))
		if rest == 0 || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rest):
		}
	}
}
