package store

import (
	"context"
	"time"

	"github.com/holdfast-release/holdfast/internal/access"
)

// SessionKind says what a session's secret is good for.
type SessionKind string

// A link starts a browser's session, and is then used up unless it is reusable.
const (
	Browser      SessionKind = "browser"
	Link         SessionKind = "link"
	ReusableLink SessionKind = "reusable-link"
)

const signInAction = "session.start"

type session struct {
	Hash      string `gorm:"primaryKey"`
	Kind      SessionKind
	Name      string
	Role      access.Role
	ExpiresAt time.Time
}

// CreateSession returns the secret of a new session. The way says how the actor proved who they are.
func (s *Store) CreateSession(ctx context.Context, kind SessionKind, actor access.Actor, life time.Duration, way string) (secret string, err error) {
	secret = access.NewSecret()
	record := AuditRecord{Actor: actor.Name, Action: signInAction, Subject: "role " + string(actor.Role), Detail: way}
	if kind != Browser {
		record.Action = "session.link"
	}
	return secret, s.Transaction(ctx, func(tx *Store) error {
		if err := tx.db.Create(&session{Hash: access.Hash(secret), Kind: kind, Name: storable(actor.Name), Role: actor.Role, ExpiresAt: Now().Add(life)}).Error; err != nil {
			return err
		}
		return tx.Audit(ctx, record)
	})
}

func (s *Store) session(ctx context.Context, secret string, kinds ...SessionKind) (found session, err error) {
	err = s.db.WithContext(ctx).Where("hash = ? AND kind IN ? AND expires_at > ?", access.Hash(secret), kinds, Now()).Find(&found).Error
	return found, err
}

// Session returns who a browser's secret stands for; the zero Actor if nobody.
func (s *Store) Session(ctx context.Context, secret string) (access.Actor, error) {
	found, err := s.session(ctx, secret, Browser)
	return access.Actor{Name: found.Name, Role: found.Role}, err
}

// RedeemLink returns who a link stands for; the zero Actor if nobody, or if another has just used it.
func (s *Store) RedeemLink(ctx context.Context, secret string) (access.Actor, error) {
	found, err := s.session(ctx, secret, Link, ReusableLink)
	if found.Kind == Link {
		if result := s.db.WithContext(ctx).Delete(&found); result.RowsAffected == 0 {
			return access.Actor{}, result.Error
		}
	}
	return access.Actor{Name: found.Name, Role: found.Role}, err
}

// EndSession signs a browser out.
func (s *Store) EndSession(ctx context.Context, secret string) error {
	return s.db.WithContext(ctx).Delete(&session{Hash: access.Hash(secret)}).Error
}

// AnyoneSignedIn reports whether the dashboard has ever been used.
func (s *Store) AnyoneSignedIn(ctx context.Context) (bool, error) {
	result := s.db.WithContext(ctx).Where("action = ?", signInAction).Limit(1).Find(&AuditRecord{})
	return result.RowsAffected > 0, result.Error
}
