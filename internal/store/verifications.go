package store

import (
	"context"
	"time"

	"gorm.io/gorm/clause"

	"github.com/holdfast-release/holdfast/internal/verification"
)

// verificationRow is verification.Result with the database's tags.
type verificationRow struct {
	Project   string `gorm:"primaryKey"`
	CheckedAt *time.Time
	Checked   int
	Damage    []verification.Damage `gorm:"serializer:json"`
	Errors    []string              `gorm:"serializer:json"`
}

func (verificationRow) TableName() string { return "verifications" }

// SaveVerification replaces a project's last check.
func (s *Store) SaveVerification(ctx context.Context, result verification.Result) error {
	row := verificationRow(result)
	return s.db.WithContext(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&row).Error
}

// Verification returns a project's last check.
func (s *Store) Verification(ctx context.Context, project string) (verification.Result, error) {
	row := verificationRow{Project: project, Damage: []verification.Damage{}, Errors: []string{}}
	err := s.db.WithContext(ctx).Find(&row).Error
	return verification.Result(row), err
}
