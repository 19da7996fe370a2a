package main

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/store"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the database to a new file, even while it is in use; - is the standard output",
		Args:  takes("FILE"),
		RunE: func(command *cobra.Command, args []string) error {
			if a.serverURL != "" {
				return fault.Invalid.Errorf("backup reads the database itself: run it without --server or HOLDFAST_SERVER")
			}
			a.progress("Copying the database.")
			if args[0] == "-" {
				return a.streamBackup(command.Context())
			}
			condition, err := store.Backup(command.Context(), a.databaseURL, a.dataFolder(), args[0])
			if err != nil {
				return err
			}
			result := struct {
				File   string `json:"file"`
				Engine string `json:"engine"`
				Schema int64  `json:"schema"`
			}{args[0], condition.Engine(), condition.Schema}
			return a.print(result, func(p *page) { p.line("Wrote %s: %s, at schema %d.", result.File, result.Engine, result.Schema) })
		},
	}
}

// streamBackup gets a backup out of a container that has nothing to copy files with.
func (a *app) streamBackup(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "holdfast-backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	name := filepath.Join(dir, "backup")
	if _, err := store.Backup(ctx, a.databaseURL, a.dataFolder(), name); err != nil {
		return err
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(a.stdout, file)
	return err
}
