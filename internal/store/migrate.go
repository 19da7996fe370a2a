package store

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/holdfast-release/holdfast/migrations"
)

func (s *Store) migrate(ctx context.Context) error {
	unlock, err := s.Lock(ctx, "migrate")
	if err != nil {
		return err
	}
	defer unlock()
	if !s.IsPostgres() {
		// The change of mode does not wait for other processes, so it happens under the lock.
		if _, err := s.pool.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
			return err
		}
	}
	provider, err := s.migrations()
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current <= known {
		_, err = provider.Up(ctx)
		return err
	}
	return s.checkNewer(ctx, current, known)
}

func (s *Store) migrations() (*goose.Provider, error) {
	dialect, folder := goose.DialectPostgres, "postgres"
	if !s.IsPostgres() {
		dialect, folder = goose.DialectSQLite3, "sqlite"
	}
	files, err := fs.Sub(migrations.Files, folder)
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(dialect, s.pool, files)
}

// checkNewer refuses a later schema, unless each later migration is marked as compatible.
func (s *Store) checkNewer(ctx context.Context, current, known int64) error {
	var unsafe []int64
	err := s.db.WithContext(ctx).Table(goose.DefaultTablename).
		Where("version_id > ? AND version_id NOT IN (SELECT version FROM compatible_migrations)", known).
		Pluck("version_id", &unsafe).Error
	if err == nil && len(unsafe) > 0 {
		return fmt.Errorf("a newer Holdfast has moved it to schema %d, and this one knows only up to %d: "+
			"upgrade Holdfast, or restore a backup", current, known)
	}
	return err
}
