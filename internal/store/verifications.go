package store

import (
	"context"
	"time"

	"gorm.io/gorm/clause"
)

// Verification is the last check that what a project published is still there.
type Verification struct {
	Project string `json:"project" gorm:"primaryKey"`
	// CheckedAt is nil if there has been no check.
	CheckedAt *time.Time `json:"checkedAt,omitempty"`
	// Checked counts the digests and tags that were looked at.
	Checked int      `json:"checked"`
	Damage  []Damage `json:"damage" gorm:"serializer:json"`
	// Errors say what could not be looked at.
	Errors []string `json:"errors" gorm:"serializer:json"`
}

// Damage is a tag or a digest that is no longer as it was published.
type Damage struct {
	Kind      string `json:"kind" enum:"digest-gone,image-tag-gone,image-tag-moved,git-tag-gone,git-tag-moved"`
	Component string `json:"component"`
	// Release is the highest that relies on it.
	Release string `json:"release"`
	Message string `json:"message"`
}

// SaveVerification replaces a project's last check.
func (s *Store) SaveVerification(ctx context.Context, v Verification) error {
	return s.db.WithContext(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&v).Error
}

// Verification returns a project's last check.
func (s *Store) Verification(ctx context.Context, project string) (Verification, error) {
	v := Verification{Project: project, Damage: []Damage{}, Errors: []string{}}
	err := s.db.WithContext(ctx).Find(&v).Error
	return v, err
}
