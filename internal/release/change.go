package release

import (
	"context"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/store"
)

// change is what a decision did to a release. The zero change is one that found nothing to do.
type change struct {
	kind   event.Kind
	detail string
}

// decision changes a release in memory, or refuses to.
type decision func(*store.Release) (change, error)

// decide applies a decision to a release, between two of its steps. The caller has authorised it.
func (s *Service) decide(
	ctx context.Context, by access.Actor, project *config.Project, name string, decide decision,
) (view View, err error) {
	err = s.Runner.Exclusively(ctx, lockName(project), func() error {
		r, err := s.load(ctx, project, name)
		if err != nil {
			return err
		}
		if err := r.Understood(); err != nil {
			return err
		}
		made, err := decide(r)
		if err == nil && made != (change{}) {
			err = s.saveChange(ctx, project, r, eventOf(r, by, made.kind, made.detail))
		}
		view = viewOf(r, by)
		return err
	})
	return view, err
}

func (s *Service) saveChange(ctx context.Context, project *config.Project, r *store.Release, e event.Event) error {
	r.DueAt = store.Now()
	return s.Store.Transaction(ctx, func(tx *store.Store) error {
		save := tx.SaveRelease
		if e.Kind == event.ReleaseReplanned {
			save = tx.ReplacePlan
		}
		if err := save(ctx, r); err != nil {
			return err
		}
		if e.Kind == event.ReleaseWithdrawn {
			// The baseline has moved.
			if err := s.Watch.QueueScans(ctx, tx, project); err != nil {
				return err
			}
		}
		return s.register(ctx, tx, r, e)
	})
}
