package store

import (
	"context"
	"time"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// AuditRecord is one write: who made it, and to what.
type AuditRecord struct {
	ID      int64     `json:"id"`
	At      time.Time `json:"at"`
	Actor   string    `json:"actor"`
	Action  string    `json:"action"`
	Project string    `json:"project,omitempty"`
	Subject string    `json:"subject"`
	Detail  string    `json:"detail,omitempty"`
}

// Audit adds a record, and announces it if it is one of the Events. Call it in the transaction of the write that it records.
func (s *Store) Audit(ctx context.Context, record AuditRecord) error {
	record.At, record.Actor, record.Detail = Now(), storable(record.Actor), storable(fault.Redact(record.Detail))
	if err := s.db.WithContext(ctx).Create(&record).Error; err != nil || Events[record.Action] == "" {
		return err
	}
	return s.db.WithContext(ctx).Create(&Announcement{Record: record, Sent: []string{}, DueAt: record.At}).Error
}

// AuditLog returns a page of records.
func (s *Store) AuditLog(ctx context.Context, page Page) ([]AuditRecord, int64, error) {
	return list(s.db.WithContext(ctx), page, func(r AuditRecord) int64 { return r.ID })
}
