package main

import (
	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/store"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the database to a new file, even while it is in use",
		Args:  takes("FILE"),
		RunE: func(command *cobra.Command, args []string) error {
			if a.serverURL != "" {
				return fault.Invalid.Errorf("backup reads the database itself: run it without --server or HOLDFAST_SERVER")
			}
			a.progress("Copying the database.")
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
