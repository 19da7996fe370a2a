package store

import (
	"context"
	"time"

	"gorm.io/gorm/clause"
)

// Delivery is a webhook that was accepted. Its payload is not kept: it only ever says "look now".
type Delivery struct {
	ID         int64     `json:"id"`
	GUID       string    `json:"guid" gorm:"column:guid"`
	Event      string    `json:"event"`
	Repo       string    `json:"repo"`
	Ref        string    `json:"ref"`
	Outcome    string    `json:"outcome"`
	ReceivedAt time.Time `json:"receivedAt"`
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
