package store

import (
	"context"
	"crypto/sha256"
	"database/sql/driver"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const lockRetry = 25 * time.Millisecond

// Lock waits for a lock that every process on this database shares. It ends with its holder's process.
func (s *Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		if unlock, err := s.TryLock(ctx, name); unlock != nil || err != nil {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for another writer of %s: %w", name, ctx.Err())
		case <-time.After(lockRetry):
		}
	}
}

// TryLock is Lock without the wait. It returns nil if another holds the lock.
func (s *Store) TryLock(ctx context.Context, name string) (unlock func(), err error) {
	if s.IsPostgres() {
		return s.tryAdvisoryLock(ctx, name)
	}
	dir := s.sqliteFile + ".locks"
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(name))
	file := flock.New(filepath.Join(dir, fmt.Sprintf("%x", sum[:12])))
	if locked, err := file.TryLock(); !locked {
		return nil, err
	}
	return func() { _ = file.Close() }, nil
}

// advisoryKey includes the schema, as advisory locks span a whole database.
const advisoryKey = "hashtextextended(current_schema() || ' ' || $1, 0)"

func (s *Store) tryAdvisoryLock(ctx context.Context, name string) (unlock func(), err error) {
	connection, err := s.lockPool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	// A connection that may still hold the lock must not go back to the pool.
	release := func(err error) {
		if err != nil {
			_ = connection.Raw(func(any) error { return driver.ErrBadConn })
		}
		_ = connection.Close()
	}
	var locked bool
	err = connection.QueryRowContext(ctx, "SELECT pg_try_advisory_lock("+advisoryKey+")", name).Scan(&locked)
	if !locked {
		release(err)
		return nil, err
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_, err := connection.ExecContext(ctx, "SELECT pg_advisory_unlock("+advisoryKey+")", name)
		release(err)
	}, nil
}

// IsFree reports whether nobody holds a lock just now.
func (s *Store) IsFree(ctx context.Context, name string) bool {
	unlock, _ := s.TryLock(ctx, name)
	if unlock != nil {
		unlock()
	}
	return unlock != nil
}
