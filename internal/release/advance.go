package release

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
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
	if err != nil || release.State != plan.Running {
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
		r.Progress.Error, r.Progress.FailingSince = "", nil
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
	for _, c := range r.Release.Plan.Components {
		step := r.Progress.Step(c.Name)
		if step == nil || step.Status == plan.Done {
			continue
		}
		if err := r.obtain(ctx, c, step); err != nil {
			if fault.KindOf(err) != fault.Unavailable {
				step.Status, step.Detail = plan.Stopped, err.Error()
			}
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
		if step.Status == plan.Waiting {
			waitingSince = step.WaitingSince
		}
	}
	if waitingSince != nil {
		return waitingSince, nil
	}
	return nil, r.verify(ctx)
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

// entries returns what the release ships, as far as it is known.
func (r *run) entries() []plan.Shipped {
	var shipped []plan.Shipped
	for _, c := range r.Release.Plan.Components {
		var digest string
		if step := r.Progress.Step(c.Name); step != nil {
			digest = step.Digest
		}
		shipped = append(shipped, c.Entry(digest))
	}
	return shipped
}

// verify looks once more at every image, as a release may have waited for hours.
func (r *run) verify(ctx context.Context) error {
	for _, entry := range r.entries() {
		reference := entry.Image + "@" + entry.Digest
		if entry.Tag == r.Version {
			reference = entry.Image + ":" + entry.Tag
		}
		switch digest, err := r.Registry.Digest(ctx, reference); {
		case err != nil:
			return fmt.Errorf("%s: %w", entry.Name, err)
		case digest == "":
			return fault.Refused.Errorf("%s: %s has gone from the registry", entry.Name, reference)
		case digest != entry.Digest:
			return fault.Refused.Errorf("%s: the image tag %s has moved from %s to %s during the release", entry.Name, reference, entry.Digest, digest)
		}
	}
	return nil
}

func (r *run) publish(ctx context.Context) error {
	now := store.Now()
	r.State, r.Shipped, r.PublishedAt = plan.Published, r.entries(), &now
	r.Progress.Error, r.Progress.FailingSince = "", nil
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
		if pause == 0 || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
