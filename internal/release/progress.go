package release

import (
	"context"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/catalogue"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/runner"
	"github.com/holdfast-release/holdfast/internal/store"
)

// wait marks a step as waiting, and returns for how long it has been.
func wait(step *plan.Step, detail string) time.Duration {
	if step.WaitingSince == nil {
		step.WaitingSince = new(store.Now())
	}
	step.Status = plan.Waiting
	step.Detail = detail
	return time.Since(*step.WaitingSince)
}

// finish marks a step as done, and stores that.
func (r *run) finish(ctx context.Context, step *plan.Step, detail string) error {
	step.Status = plan.Done
	step.Detail = detail
	r.Progress.Trouble = plan.Trouble{}
	return r.save(ctx)
}

// beforeTagging stores that a step is about to make a tag, so that a crash cannot hide one.
func (r *run) beforeTagging(ctx context.Context, step *plan.Step) error {
	if step.MayHaveTagged {
		return nil
	}
	step.MayHaveTagged = true
	return r.save(ctx)
}

func (r *run) save(ctx context.Context) error {
	return runner.Storage(r.service.Store.SaveRelease(ctx, r.Release))
}

// record stores the progress together with an event.
func (r *run) record(ctx context.Context, kind event.Kind, detail string) error {
	return runner.Storage(r.service.Store.Transaction(ctx, func(tx *store.Store) error {
		return r.recordIn(ctx, tx, kind, detail)
	}))
}

// recordIf records an outside write that was made, and not merely found.
func (r *run) recordIf(ctx context.Context, made bool, kind event.Kind, detail string) error {
	if !made {
		return nil
	}
	return r.record(ctx, kind, detail)
}

func (r *run) recordIn(ctx context.Context, tx *store.Store, kind event.Kind, detail string) error {
	if err := tx.SaveRelease(ctx, r.Release); err != nil {
		return err
	}
	r.service.Log.Info(string(kind), "project", r.Project, "version", r.Version, "detail", detail)
	return tx.Audit(ctx, eventOf(r.Release, access.System, kind, detail))
}

func (r *run) fail(ctx context.Context, cause error) error {
	r.State = plan.Failed
	r.Progress.Error = cause.Error()
	r.Progress.Conflict = fault.KindOf(cause) == fault.Refused
	return r.record(ctx, event.ReleaseFailed, cause.Error())
}

func (r *run) publish(ctx context.Context) error {
	r.State = plan.Published
	r.Shipped = r.entries()
	r.PublishedAt = new(store.Now())
	r.Progress.Trouble = plan.Trouble{}
	return r.service.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := r.recordIn(ctx, tx, event.ReleasePublished, "plan "+r.Plan.ID); err != nil {
			return err
		}
		return r.service.Watch.QueueScans(ctx, tx, r.project) // The baseline has moved.
	})
}

// entries returns what a release ships, once its steps are done.
func (r *run) entries() []plan.Shipped {
	entries := r.Progress.Entries(r.Plan)
	lead := r.Plan.Lead()
	if lead == nil {
		return entries
	}
	for i, entry := range entries {
		component, err := r.project.Component(entry.Name)
		if err == nil && entry.Tag == r.Version && sharesLeadTag(r.project, component) {
			entries[i].TagCommit = r.Progress.Settled(*lead).Commit
		}
	}
	return entries
}

// matrixSoFar returns a release's matrix as far as its steps have made it.
func matrixSoFar(project *config.Project, r *store.Release) matrix.Matrix {
	return catalogue.Matrix(project, r.Version, r.Progress.Entries(r.Plan))
}
