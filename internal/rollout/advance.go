package rollout

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/runner"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/waves"
)

const (
	// pauseFactor scales the pause with how long the cluster took to read, so that a large one is asked less often.
	pauseFactor = 4
	// idlePause is the least for a rollout that waits for a person.
	idlePause = time.Second
)

// Advance takes the next step of a rollout, whose id is the subject of its job. It returns how long to wait before
// calling it again, or 0 once the rollout has ended. One that is halted has not: its holds must be maintained.
func (s *Service) Advance(ctx context.Context, project *config.Project, subject string) (time.Duration, error) {
	id, err := strconv.ParseInt(subject, 10, 64)
	if err != nil {
		return 0, err
	}
	// This first read only finds the environment, whose lock covers the second.
	asked, err := s.Store.Rollout(ctx, project.Name, id)
	if err != nil || !isActive(asked) {
		return 0, err
	}
	env, err := project.Environment(asked.Environment)
	if err != nil {
		return 0, err
	}
	return s.Runner.Advance(ctx, lockName(project.Name, env.Name), func() (runner.Work, error) {
		r, err := s.latest(ctx, project, env)
		if err != nil || r.ID != id || !isActive(r) {
			return nil, err
		}
		unread := &snapshot{project: project, env: env}
		return &run{snapshot: unread, Rollout: r, service: s, was: r.State, now: store.Now()}, nil
	})
}

// Finish advances a rollout until it ends, for a process that has no job queue.
func (s *Service) Finish(ctx context.Context, project *config.Project, id int64) error {
	return runner.Finish(ctx, func() (time.Duration, error) { return s.Advance(ctx, project, strconv.FormatInt(id, 10)) })
}

// Overdue implements runner.Source. It leaves out the environments that this replica does not have.
func (s *Service) Overdue(ctx context.Context, before time.Time) (due []runner.Due, err error) {
	rollouts, err := s.Store.OverdueRollouts(ctx, before)
	for _, r := range rollouts {
		project, err := s.Config.Project(r.Project)
		if err != nil {
			continue
		}
		if _, err := project.Environment(r.Environment); err == nil {
			due = append(due, runner.Due{Job: jobOf(&r), Lock: lockName(r.Project, r.Environment)})
		}
	}
	return due, err
}

// run is a rollout during one call of Advance. It implements runner.Work.
type run struct {
	*snapshot
	*store.Rollout
	service *Service
	// was is the state before the step, and now the time at which the step began.
	was waves.State
	now time.Time
	// readingTook is how long the cluster took to give the snapshot.
	readingTook time.Duration

	goal          waves.Goal
	prerequisites prerequisites
}

// Step implements runner.Work.
func (r *run) Step(ctx context.Context) error {
	fresh, err := takeSnapshot(ctx, r.project, r.env, "")
	r.readingTook = time.Since(r.now)
	if err := cmp.Or(needCluster(r.env), err); err != nil {
		return err
	}
	fresh.record = func(kind event.Kind, detail string) error { return r.audit(ctx, r.service.Store, kind, detail) }
	r.snapshot = fresh
	return r.step(ctx)
}

// Outage implements runner.Work.
func (r *run) Outage() runner.Outage {
	return runner.Outage{Since: r.Notes.FailingSince, Patience: r.env.Timeout}
}

// Save implements runner.Work.
func (r *run) Save(ctx context.Context, outcome runner.Outcome) (time.Duration, error) {
	backOff := r.takeOutcome(outcome)
	pause := runner.Bounded(max(pauseFactor*r.readingTook, backOff, r.leastPause()))
	r.DueAt = store.Now().Add(pause)
	if !r.State.HasEnded() {
		return pause, r.save(ctx, r.was)
	}
	var release string
	if r.State == waves.Completed {
		release = r.Version
	}
	clearPlan(r.Rollout)
	if err := r.service.observe(ctx, r.project, r.env, release, false); err != nil {
		return 0, err
	}
	return 0, r.save(ctx, r.was)
}

// takeOutcome puts a step's error in the record. It returns how long to leave the cluster alone because of it.
func (r *run) takeOutcome(outcome runner.Outcome) (backOff time.Duration) {
	switch {
	case r.was == waves.Halted && outcome.Err != nil:
		// The reason for the halt stays, whatever else goes wrong.
		r.service.Log.Warn("the holds of a halted rollout cannot be maintained",
			"project", r.Project, "environment", r.Environment, "error", outcome.Err)
		return runner.LongestPause
	case r.was == waves.Halted:
	case outcome.Result == runner.Succeeded, errors.Is(outcome.Err, kube.ErrChanged):
		clearError(r.Rollout)
	case outcome.Result == runner.Retry:
		r.Progress.Error = outcome.Err.Error()
		r.Notes.FailingSince = outcome.FailingSince
		return outcome.BackOff
	default:
		r.State = waves.Halted
		r.Progress.Error = outcome.Err.Error()
		setDetail(r.Rollout, "")
	}
	return 0
}

func (r *run) leastPause() time.Duration {
	isMoving := r.State == waves.Running || r.State == waves.Aborting || r.Progress.Current() != nil
	if r.State == waves.Halted || !isMoving {
		return idlePause
	}
	return 0
}

// stateEvents has the states that a step can reach.
var stateEvents = map[waves.State]event.Kind{
	waves.Gated:     event.RolloutGated,
	waves.Halted:    event.RolloutHalted,
	waves.Aborted:   event.RolloutAborted,
	waves.Completed: event.RolloutCompleted,
}

// save stores the progress, and records a change of state.
func (r *run) save(ctx context.Context, was waves.State) error {
	return runner.Storage(r.service.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.SaveRollout(ctx, r.Rollout); err != nil || r.State == was {
			return err
		}
		return r.audit(ctx, tx, stateEvents[r.State], r.Progress.Error)
	}))
}

func (r *run) audit(ctx context.Context, db *store.Store, kind event.Kind, detail string) error {
	r.service.Log.Info(string(kind), "project", r.Project, "environment", r.Environment, "rollout", r.ID, "detail", detail)
	return runner.Storage(db.Audit(ctx, eventOf(r.Rollout, access.System, kind, detail)))
}
