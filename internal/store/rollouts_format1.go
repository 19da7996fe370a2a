package store

import (
	"context"
	"maps"

	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/rollout/machine"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// upgradeRollouts fills in what rows of format 1 lack. No migration can, as an older replica may still write them.
func (s *Store) upgradeRollouts(ctx context.Context, rows []Rollout) error {
	for i := range rows {
		if rows[i].Direction != "" {
			continue
		}
		if err := s.upgradeRollout(ctx, &rows[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) upgradeRollout(ctx context.Context, r *Rollout) error {
	r.Direction = machine.Forward
	if r.Goal.Back {
		r.Direction = machine.Back
	}
	r.Condition = machine.Condition(r.StoredState)
	switch r.StoredState {
	case waves.Completed, waves.RolledBack:
		r.Condition = machine.Ended
		r.Undone = r.StoredState == waves.RolledBack
	case waves.Aborting:
		r.Direction = machine.Abort
		r.Condition = machine.Running
	case waves.Aborted:
		r.Direction = machine.Abort
		r.Condition = machine.Ended
	case waves.Halted:
		// The state did not say whether it was an abort that halted.
		last, err := s.lastEvent(ctx, r, r.ID, event.RolloutAborting, event.RolloutResumed)
		if err != nil {
			return err
		}
		if last == event.RolloutAborting {
			r.Direction = machine.Abort
		}
	}
	for _, finding := range r.Progress.Findings {
		if finding.Rule == "left-alone" {
			r.Notes.Staying = append(r.Notes.Staying, finding.Objects...)
		}
	}
	if r.Goal.Back {
		return s.upgradeRollback(ctx, r)
	}
	return nil
}

func (s *Store) upgradeRollback(ctx context.Context, r *Rollout) error {
	err := s.db.WithContext(ctx).Model(&Rollout{}).Select("COALESCE(MAX(id), 0)").
		Where("project = ? AND environment = ? AND id < ?", r.Project, r.Environment, r.ID).Scan(&r.Undoes).Error
	if err != nil || r.HasEnded() {
		return err
	}
	completed, err := s.lastEvent(ctx, r, r.Undoes, event.RolloutCompleted)
	r.Notes.AbortsToRelease = completed != ""
	if err == nil && completed == "" {
		// Its notes have the half-finished rollout. Its way back was only in the cluster's marks, and is its own goal.
		r.Notes.Before = maps.Clone(r.Goal.Configured)
		maps.DeleteFunc(r.Notes.Before, func(_, reference string) bool { return reference == "" })
		r.Notes.Previous = r.Goal.Exact
	}
	return err
}

// lastEvent returns which of some kinds last happened to a rollout in the environment of r, or "".
func (s *Store) lastEvent(ctx context.Context, r *Rollout, id int64, kinds ...event.Kind) (event.Kind, error) {
	subject := event.Subject{Environment: r.Environment, Rollout: id}
	var last auditRecord
	err := s.db.WithContext(ctx).Where("project = ? AND subject = ? AND action IN ?", r.Project, subject.String(), kinds).
		Order("id DESC").Limit(1).Find(&last).Error
	return last.Action, err
}
