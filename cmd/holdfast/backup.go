package main

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/fault"
)

func (h *program) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the database to a new file, even while it is in use; - is the standard output",
		Args:  takes("FILE"),
		RunE: func(command *cobra.Command, args []string) error {
			if h.serverURL != "" {
				return fault.Invalid.Errorf("backup reads the database itself: run it without --server or HOLDFAST_SERVER")
			}
			h.progress("Copying the database.")
			if args[0] == "-" {
				return h.streamBackup(command.Context())
			}
			backup, err := h.storage().Backup(command.Context(), args[0])
			if err != nil {
				return err
			}
			return h.print(backup, func(p *page) {
				p.line("Wrote %s: %s, at schema %d.", backup.File, backup.Engine, backup.Schema)
			})
		},
	}
}

// streamBackup gets a backup out of a container that has nothing to copy files with.
func (h *program) streamBackup(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "holdfast-backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	name := filepath.Join(dir, "backup")
	if _, err := h.storage().Backup(ctx, name); err != nil {
		return err
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(h.stdout, file)
	return err
}
