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
	dialect, folder := goose.DialectPostgres, "postgres"
	if !s.IsPostgres() {
		dialect, folder = goose.DialectSQLite3, "sqlite"
		// The change of mode does not wait for other processes, so it happens under the lock.
		if _, err := s.pool.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
			return err
		}
	}
	files, err := fs.Sub(migrations.Files, folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, s.pool, files)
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
	var unsafe []int64
	err = s.db.WithContext(ctx).Table(goose.DefaultTablename).Where("version_id > ? AND version_id NOT IN (SELECT version FROM compatible_migrations)", known).Pluck("version_id", &unsafe).Error
	if err == nil && len(unsafe) > 0 {
		return fmt.Errorf("a newer Holdfast has moved it to schema %d, and this one knows only up to %d: upgrade Holdfast, or restore a backup", current, known)
	}
	return err
}
