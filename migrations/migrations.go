// Package migrations holds the database's schema as numbered SQL, once for each engine.
//
// A migration that older binaries can live with says so itself:
//
//	INSERT INTO compatible_migrations (version) VALUES (7);
//
// A binary refuses a database that has any later migration without that mark.
// A released migration is never edited.
package migrations

import "embed"

// Files has a folder for each engine: postgres and sqlite.
//
//go:embed postgres sqlite
var Files embed.FS
