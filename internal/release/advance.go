package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
)

// A release that waits looks again after a tenth of its wait so far, within these bounds.
const (
	shortestPause = 250 * time.Millisecond
	longestPause  = 15 * time.Second
)

// run is one call of Advance.
type run struct {
	*Service
	*store.Release
	project *config.Project
}

// errStorage marks a failure of Holdfast's own database, which says nothing about the release.
var errStorage = errors.New("storing the release")

// Advance does all that a release can do now. It returns how long to wait before
// calling it again, or 0 once the release has ended, well or badly.
func (s *Service) Advance(ctx context.Context, project *config.Project, name string) (time.Duration, error) {
	unlock, err := s.lock(ctx, project)
	if err != nil {
		return 0, err
	}
	defer unlock()
	release, err := s.load(ctx, project, name)
	if err != nil || release.State != plan.Running || release.Understood() != nil {
		return 0, err
	}
	r := &run{Service: s, Release: release, project: project}
	waitingSince, err := r.proceed(ctx)
	switch now := store.Now(); {
	case ctx.Err() != nil, errors.Is(err, errStorage):
		return 0, errors.Join(ctx.Err(), err)
	case err == nil && waitingSince == nil:
		return 0, r.publish(ctx)
	case err == nil:
		r.Progress.Trouble = plan.Trouble{}
	case fault.KindOf(err) != fault.Unavailable, r.Progress.FailingSince != nil && now.Sub(*r.Progress.FailingSince) >= s.Patience:
		return 0, r.fail(ctx, err)
	default:
		if r.Progress.Error = err.Error(); r.Progress.FailingSince == nil {
			r.Progress.FailingSince = &now
		}
		// A service in trouble is asked less often than a build is.
		backedOff := now.Add(-10 * now.Sub(*r.Progress.FailingSince))
		waitingSince = &backedOff
	}
	pause := min(max(time.Since(*waitingSince)/10, shortestPause), longestPause)
	r.DueAt = store.Now().Add(pause)
	return pause, s.Store.SaveRelease(ctx, r.Release)
}

// proceed returns since when the release has waited, or nil if it is ready to publish.
func (r *run) proceed(ctx context.Context) (waitingSince *time.Time, err error) {
	if err := r.checkReused(ctx); err != nil {
		return nil, err
	}
	if err := r.checkStillFree(ctx); err != nil {
		return nil, err
	}
	for i := range r.Progress.Steps {
		step := &r.Progress.Steps[i]
		// The builds of the components run side by side; all else waits for what comes before it.
		if isBuild := step.Kind == plan.ImageStep && !r.Release.Plan.Component(step.Component).Lead; waitingSince != nil && !isBuild {
			return waitingSince, nil
		}
		if step.Status == plan.Done {
			continue
		}
		if needed := unpublishedNeed(r.project, r.Progress.Steps, step.Component); needed != "" && step.Kind == plan.ImageStep {
			// Its own time limit starts only with its build.
			step.Detail, waitingSince = "It needs "+needed+", whose image comes first.", cmp.Or(waitingSince, new(store.Now()))
			continue
		}
		if err := r.take(ctx, step); err != nil {
			if fault.KindOf(err) != fault.Unavailable {
				step.Status, step.Detail = plan.Stopped, err.Error()
			}
			return nil, fmt.Errorf("%s: %w", step.Name(), err)
		}
		if step.Status == plan.Waiting {
			waitingSince = step.WaitingSince
		}
	}
	if waitingSince != nil {
		return waitingSince, nil
	}
	return nil, r.conclude(ctx)
}

// checkReused stops a release that keeps an image which was withdrawn after its plan was frozen.
func (r *run) checkReused(ctx context.Context) error {
	history, _, err := r.history(ctx)
	if err != nil {
		return err
	}
	for _, c := range viewOf(r.Release).Components {
		accepted := slices.ContainsFunc(c.Notices, func(n inputs.Notice) bool { return n.Code == plan.WithdrawnDigest })
		if release := history.WithdrawnWith(c.Digest); c.Action == plan.Reuse && release != "" && !accepted {
			return fault.Refused.Errorf("%s: the image to reuse came with %s, which has been withdrawn; cancel this release, and plan again", c.Name, release)
		}
	}
	return nil
}

func (r *run) take(ctx context.Context, step *plan.Step) error {
	switch step.Kind {
	case plan.ImageStep:
		return r.obtain(ctx, step)
	case plan.AliasStep:
		return r.alias(ctx, step)
	case plan.WriteBackStep:
		return r.writeBack(ctx, step)
	case plan.AnnounceStep:
		if err := r.conclude(ctx); err != nil {
			return err
		}
		return r.announce(ctx, step)
	}
	return fault.Unavailable.Errorf("a newer Holdfast planned this step, and must take it")
}

// conclude comes before anything calls the release whole.
func (r *run) conclude(ctx context.Context) error {
	if err := r.verify(ctx); err != nil {
		return err
	}
	return r.writeNotes(ctx)
}

// wait marks a step as waiting, and returns for how long it has been.
func (r *run) wait(step *plan.Step, detail string) time.Duration {
	if now := store.Now(); step.WaitingSince == nil {
		step.WaitingSince = &now
	}
	step.Status, step.Detail = plan.Waiting, detail
	return time.Since(*step.WaitingSince)
}

func (r *run) finish(ctx context.Context, step *plan.Step, detail string) error {
	step.Status, step.Detail, r.Progress.Trouble = plan.Done, detail, plan.Trouble{}
	return r.save(ctx, "", "")
}

// saveIf records an outside write that was made, and not merely found.
func (r *run) saveIf(ctx context.Context, made bool, action, detail string) error {
	if !made {
		return nil
	}
	return r.save(ctx, action, detail)
}

// save stores the progress, and records an outside write if there was one.
func (r *run) save(ctx context.Context, action, detail string) error {
	err := r.Store.Transaction(ctx, func(tx *store.Store) error { return r.record(ctx, tx, action, detail) })
	if err != nil {
		return fmt.Errorf("%w: %w", errStorage, err)
	}
	return nil
}

func (r *run) record(ctx context.Context, tx *store.Store, action, detail string) error {
	if err := tx.SaveRelease(ctx, r.Release); err != nil || action == "" {
		return err
	}
	r.Log.Info(action, "project", r.Project, "version", r.Version, "detail", detail)
	return tx.Audit(ctx, store.AuditRecord{Actor: access.System.Name, Action: action, Project: r.Project, Subject: r.Version, Detail: detail})
}

func (r *run) fail(ctx context.Context, cause error) error {
	r.State, r.Progress.Error, r.Progress.Conflict = plan.Failed, cause.Error(), fault.KindOf(cause) == fault.Refused
	return r.save(ctx, "release.fail", cause.Error())
}

// shipped returns the entries of a release whose steps are done.
func (r *run) shipped() []plan.Shipped {
	entries, lead := r.Progress.Entries(r.Release.Plan), r.Release.Plan.Lead()
	for i, entry := range entries {
		if component, err := r.project.Component(entry.Name); err == nil && lead != nil && entry.Tag == r.Version && sharesLeadTag(r.project, component) {
			entries[i].TagCommit = r.Progress.Settled(*lead).Commit
		}
	}
	return entries
}

func (r *run) publish(ctx context.Context) error {
	now := store.Now()
	r.State, r.Shipped, r.PublishedAt = plan.Published, r.shipped(), &now
	r.Progress.Trouble = plan.Trouble{}
	return r.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := r.record(ctx, tx, "release.publish", "plan "+r.Release.Plan.ID); err != nil {
			return err
		}
		return r.Watcher.Request(ctx, tx, r.project) // The baseline has moved.
	})
}

// Finish advances a release until it ends, for a process that has no job queue.
func (s *Service) Finish(ctx context.Context, project *config.Project, name string) error {
	for {
		pause, err := s.Advance(ctx, project, name)
		if err != nil {
			return err
		}
		if pause == 0 {
			if r, err := s.load(ctx, project, name); err != nil || !r.State.IsOpen() {
				return err
			}
			pause = time.Second // It waits for approval.
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
