package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// Backup writes one moment of a database to a new file, while others go on using it: a database
// file for SQLite, and pg_dump's archive for PostgreSQL. It never migrates, so a newer Holdfast
// can make the backup that an older one will need.
func Backup(ctx context.Context, databaseURL, dataDir, file string) (Condition, error) {
	if _, err := os.Lstat(file); err == nil {
		return Condition{}, fault.Refused.Errorf("%s exists, and is never overwritten: name a new file", file)
	}
	condition, err := Inspect(ctx, databaseURL, dataDir)
	if err != nil {
		return condition, err
	}
	if condition.Schema == 0 {
		return condition, fault.Invalid.Errorf("%s holds nothing of Holdfast's: "+
			"name the database with --data-dir or --database-url",
			cmp.Or(condition.File, "the database"))
	}
	s, err := dial(databaseURL, dataDir)
	if err != nil {
		return condition, fault.Redacted(err)
	}
	defer s.Close()
	// The name appears only once the content is whole. CreateTemp also keeps other users out.
	partial, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".partial-*")
	if err != nil {
		return condition, fault.Invalid.Errorf("the backup cannot be written: %w", err)
	}
	defer os.Remove(partial.Name())
	if s.IsPostgres() {
		err = s.dump(ctx, databaseURL, partial)
	} else {
		_, err = s.pool.ExecContext(ctx, "VACUUM INTO ?", partial.Name())
	}
	if err = errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return condition, fault.Redacted(fmt.Errorf("backing up: %w", err))
	}
	return condition, os.Rename(partial.Name(), file)
}

func (s *Store) dump(ctx context.Context, databaseURL string, to *os.File) error {
	settings, err := pgconn.ParseConfig(databaseURL)
	if err != nil {
		return err
	}
	address, err := url.Parse(databaseURL)
	if err != nil {
		return err
	}
	// Any user can read a command line, and libpq refuses the session settings that pgx takes in a URL.
	query := address.Query()
	query.Del("password")
	for name := range settings.RuntimeParams {
		query.Del(name)
	}
	address.User = url.User(settings.User)
	address.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	args := []string{"--format=custom", "--no-password", "--dbname=" + address.String()}
	var schema string
	if err := s.pool.QueryRowContext(ctx, "SELECT quote_ident(current_schema())").Scan(&schema); err != nil {
		return err
	}
	// Naming "public" would make the archive create it, which fails in a new database.
	if schema != "public" {
		args = append(args, "--schema="+schema)
	}
	var complaint strings.Builder
	command := exec.CommandContext(ctx, "pg_dump", args...)
	command.Env = append(os.Environ(), "PGPASSWORD="+settings.Password)
	command.Stdout = to
	command.Stderr = &complaint
	err = command.Run()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("pg_dump is not on the PATH: install PostgreSQL's client, in the server's version or a later one")
	case err != nil:
		return fault.Redacted(fmt.Errorf("%w: %s", err, strings.TrimSpace(complaint.String())), settings.Password)
	}
	return nil
}
