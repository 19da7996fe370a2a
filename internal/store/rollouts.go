package store

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/paging"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// Rollout is a goal for an environment, and what has come of it.
type Rollout struct {
	Written
	ID          int64
	Project     string
	Environment string
	Version     string
	State       waves.State
	Revision    int64
	Starter     string
	Goal        waves.Goal     `gorm:"serializer:json"`
	Progress    waves.Progress `gorm:"serializer:json"`
	Notes       waves.Notes    `gorm:"serializer:json"`
	CreatedAt   time.Time
	// DueAt is when a rollout that has not ended should next be looked at.
	DueAt   time.Time
	EndedAt *time.Time
}

// CreateRollout stores a new rollout. A second one in an environment is fault.Refused.
func (s *Store) CreateRollout(ctx context.Context, r *Rollout) error {
	r.Format = Format
	r.DueAt = Now()
	r.Starter = storable(r.Starter)
	err := s.db.WithContext(ctx).Create(r).Error
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		return fault.Refused.Errorf("another rollout is under way in %s", r.Environment)
	}
	return err
}

// SaveRollout stores a rollout's progress. The goal is never written again.
func (s *Store) SaveRollout(ctx context.Context, r *Rollout) error {
	r.Format = Format
	r.Revision++
	if r.State.HasEnded() && r.EndedAt == nil {
		r.EndedAt = new(Now())
	}
	return s.update(ctx, r, r.Revision-1, "state", "progress", "notes", "due_at", "ended_at")
}

// Rollout returns one rollout. One that is not there is fault.NotFound.
func (s *Store) Rollout(ctx context.Context, project string, id int64) (*Rollout, error) {
	var r Rollout
	err := s.db.WithContext(ctx).Where("project = ? AND id = ?", project, id).Take(&r).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, fault.NotFound.Errorf("%s has no rollout %d", project, id)
	}
	return &r, err
}

// Rollouts returns a page of a project's rollouts in an environment; for "", in all.
func (s *Store) Rollouts(ctx context.Context, project, environment string, page paging.Page) ([]Rollout, int64, error) {
	query := s.db.WithContext(ctx).Where(&Rollout{Project: project, Environment: environment})
	return list(query, page, func(r Rollout) int64 { return r.ID })
}

// LatestRollout returns an environment's newest rollout, or nil.
func (s *Store) LatestRollout(ctx context.Context, project, environment string) (*Rollout, error) {
	rows, _, err := s.Rollouts(ctx, project, environment, paging.Page{Limit: 1})
	if len(rows) == 0 {
		return nil, err
	}
	return &rows[0], nil
}

// OverdueRollouts returns the id, project and environment of each unfinished rollout that was due before a time.
func (s *Store) OverdueRollouts(ctx context.Context, before time.Time) (rows []Rollout, err error) {
	err = s.db.WithContext(ctx).Select("id", "project", "environment").
		Where("ended_at IS NULL AND due_at <= ?", before).Find(&rows).Error
	return rows, err
}
