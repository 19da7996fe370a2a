package store

import (
	"context"
	"time"
)

// Events gives the event that each audited action is announced as. Other actions are not announced.
var Events = map[string]string{
	"release.propose":     "release.waiting",
	"github.pull-request": "release.waiting",
	"release.publish":     "release.published",
	"release.fail":        "release.failed",
	"rollout.halted":      "rollout.halted",
	"release.damaged":     "release.damaged",
}

// Announcement is an event that has not reached every target yet. It is stored in the transaction of its cause.
type Announcement struct {
	ID     int64
	Record AuditRecord `gorm:"serializer:json"`
	Sent   []string    `gorm:"serializer:json"`
	DueAt  time.Time
}

const announcementsAtOnce = 100

// DueAnnouncements returns some announcements that should be sent now, oldest first.
func (s *Store) DueAnnouncements(ctx context.Context) (due []Announcement, err error) {
	err = s.db.WithContext(ctx).Where("due_at <= ?", Now()).Order("id").Limit(announcementsAtOnce).Find(&due).Error
	return due, err
}

// SaveAnnouncement stores who has taken an announcement, and when to try the others again.
func (s *Store) SaveAnnouncement(ctx context.Context, a Announcement) error {
	return s.db.WithContext(ctx).Select("sent", "due_at").Updates(&a).Error
}

// DropAnnouncement ends an announcement.
func (s *Store) DropAnnouncement(ctx context.Context, a Announcement) error {
	return s.db.WithContext(ctx).Delete(&a).Error
}
