package store

import (
	"context"
	"errors"
	"regexp"
	"time"

	"gorm.io/gorm"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/fault"
)

// Token is a credential for the API. Only its hash is stored.
type Token struct {
	ID        int64       `json:"-"`
	Name      string      `json:"name"`
	Role      access.Role `json:"role"`
	Hash      string      `json:"-"`
	CreatedAt time.Time   `json:"createdAt"`
}

var tokenName = regexp.MustCompile(`^[A-Za-z0-9][\w.@+-]{0,99}$`)

// CreateToken stores a new token, and returns its secret for the only time.
func (s *Store) CreateToken(ctx context.Context, by access.Actor, name string, role access.Role) (secret string, err error) {
	if !tokenName.MatchString(name) {
		return "", fault.Invalid.Errorf("%q cannot name a token: use up to 100 letters, digits and . _ @ + -", name)
	}
	secret = access.NewSecret()
	err = s.Transaction(ctx, func(tx *Store) error {
		if err := tx.db.Create(&Token{Name: name, Role: role, Hash: access.Hash(secret)}).Error; err != nil {
			return err
		}
		return tx.Audit(ctx, AuditRecord{Actor: by.Name, Action: "token.create", Subject: name, Detail: "role " + string(role)})
	})
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		return "", fault.Refused.Errorf("a token named %s exists: revoke it first, or choose another name", name)
	}
	return secret, err
}

// RevokeToken deletes a token.
func (s *Store) RevokeToken(ctx context.Context, by access.Actor, name string) error {
	return s.Transaction(ctx, func(tx *Store) error {
		result := tx.db.Where("name = ?", storable(name)).Delete(&Token{})
		if result.Error != nil {
			return result.Error
		}
		if result.RowsAffected == 0 {
			return fault.NotFound.Errorf("there is no token named %q", name)
		}
		// A browser that signed in with the token is signed out with it.
		if err := tx.db.Where("name = ?", name).Delete(&session{}).Error; err != nil {
			return err
		}
		return tx.Audit(ctx, AuditRecord{Actor: by.Name, Action: "token.revoke", Subject: name})
	})
}

// Authenticate returns the actor that a secret stands for.
func (s *Store) Authenticate(ctx context.Context, secret string) (actor access.Actor, known bool, err error) {
	result := s.db.WithContext(ctx).Model(&Token{}).Select("name", "role").Where("hash = ?", access.Hash(secret)).Find(&actor)
	return actor, result.RowsAffected == 1, result.Error
}

// Tokens returns a page of tokens.
func (s *Store) Tokens(ctx context.Context, page Page) ([]Token, int64, error) {
	return list(s.db.WithContext(ctx), page, func(t Token) int64 { return t.ID })
}
