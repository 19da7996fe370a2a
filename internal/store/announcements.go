package store

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast-release/holdfast/internal/event"
)

// Announcement is an event that has not reached every target yet. It is stored in the transaction of its cause.
type Announcement struct {
	ID     int64
	Record Announced `gorm:"serializer:json"`
	// Sent names the notifications that have taken it.
	Sent  []string `gorm:"serializer:json"`
	DueAt time.Time
}

// Announced is an audit record with its subject in fields.
type Announced struct {
	event.Record
	About event.Subject `json:"about"`
}

// upgrade fills in About for a record that was stored without it. This is done on
// reading, and not by a migration, as an older replica may still be storing such records.
func (a *Announced) upgrade() {
	if a.About != (event.Subject{}) {
		return
	}
	if a.Action != event.RolloutHalted {
		a.About.Release = a.Subject
		return
	}
	environment, id, _ := strings.Cut(a.Subject, " #")
	a.About.Environment = environment
	a.About.Rollout, _ = strconv.ParseInt(id, 10, 64) // Holdfast wrote the number itself.
}

const announcementsAtOnce = 100

// DueAnnouncements returns some announcements that should be sent now, oldest first.
func (s *Store) DueAnnouncements(ctx context.Context) (due []Announcement, err error) {
	err = s.db.WithContext(ctx).Where("due_at <= ?", Now()).Order("id").Limit(announcementsAtOnce).Find(&due).Error
	for i := range due {
		due[i].Record.upgrade()
	}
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
