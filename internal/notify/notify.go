// Package notify posts events to other services. Each is sent at least once, and
// a receiver can tell a repeat by its id.
package notify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/store"
)

// A post that fails is tried again after a tenth of its age, for a day.
const (
	shortestPause = time.Second
	giveUpAfter   = 24 * time.Hour
)

// Service delivers the stored announcements.
type Service struct {
	Config *config.Config
	Store  *store.Store
}

// Deliver posts the announcements that are due. It returns at once if another process is at it.
func (s *Service) Deliver(ctx context.Context) error {
	// Mostly nothing is due, and that is cheaper to find out than the lock is to take.
	if due, err := s.Store.DueAnnouncements(ctx); len(due) == 0 {
		return err
	}
	unlock, err := s.Store.TryLock(ctx, "announce")
	if unlock == nil {
		return err
	}
	defer unlock()
	due, err := s.Store.DueAnnouncements(ctx)
	if err != nil {
		return err
	}
	failures := map[string]error{}
	for _, announcement := range due {
		if err = s.deliver(ctx, announcement, failures); err != nil {
			break
		}
	}
	for _, name := range slices.Sorted(maps.Keys(failures)) {
		err = errors.Join(err, fmt.Errorf("notifying %s: %w", name, failures[name]))
	}
	return err
}

// deliver posts one announcement, and stores how far that got. It adds a target that fails
// to failures, and skips one that is there already, so that it holds up no other.
func (s *Service) deliver(ctx context.Context, a store.Announcement, failures map[string]error) error {
	age := time.Since(a.Record.At)
	if age > giveUpAfter {
		return s.Store.DropAnnouncement(ctx, a)
	}
	message := messageOf(a.Record, s.Config.URL)
	finished := true
	for _, target := range s.Config.Notifications {
		if !target.Wants(message.Topic) || slices.Contains(a.Sent, target.Name) {
			continue
		}
		if failures[target.Name] != nil {
			finished = false
			continue
		}
		if err := post(ctx, target, message); err != nil {
			failures[target.Name] = err
			finished = false
			continue
		}
		a.Sent = append(a.Sent, target.Name)
	}
	if finished {
		return s.Store.DropAnnouncement(ctx, a)
	}
	a.DueAt = store.Now().Add(max(age/10, shortestPause))
	return s.Store.SaveAnnouncement(ctx, a)
}
