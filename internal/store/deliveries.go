package store

import (
	"context"
	"time"

	"gorm.io/gorm/clause"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// Delivery is a webhook that was accepted. Its payload is not kept: it only ever says "look now".
type Delivery struct {
	ID          int64     `json:"id"`
	GUID        string    `json:"guid" gorm:"column:guid"`
	Event       string    `json:"event"`
	Repo        string    `json:"repo"`
	Ref         string    `json:"ref"`
	PullRequest int       `json:"pullRequest,omitempty"`
	Outcome     string    `json:"outcome"`
	ReceivedAt  time.Time `json:"receivedAt"`
}

// SaveDelivery stores a delivery. A redelivery takes the place of the first.
func (s *Store) SaveDelivery(ctx context.Context, d *Delivery) error {
	d.ReceivedAt = Now()
	for _, text := range []*string{&d.GUID, &d.Event, &d.Repo, &d.Ref} {
		*text = storable((*text)[:min(len(*text), 500)])
	}
	return s.db.WithContext(ctx).Clauses(clause.OnConflict{
		Columns:   []clause.Column{{Name: "guid"}},
		DoUpdates: clause.AssignmentColumns([]string{"outcome", "received_at"}),
	}).Create(d).Error
}

// Deliveries returns a page of deliveries.
func (s *Store) Deliveries(ctx context.Context, page Page) ([]Delivery, int64, error) {
	return list(s.db.WithContext(ctx), page, func(d Delivery) int64 { return d.ID })
}

// Delivery returns one delivery. One that is not there is fault.NotFound.
func (s *Store) Delivery(ctx context.Context, id int64) (d Delivery, err error) {
	if err = s.db.WithContext(ctx).Find(&d, id).Error; err == nil && d.ID == 0 {
		err = fault.NotFound.Errorf("there is no delivery %d", id)
	}
	return d, err
}
