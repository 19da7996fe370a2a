package main

import (
	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/config"
)

func (h *program) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the configuration's JSON Schema, for editors",
		Args:  takes(),
		RunE: func(*cobra.Command, []string) error {
			schema, err := config.Schema()
			if err == nil {
				_, err = h.stdout.Write(schema)
			}
			return err
		},
	}
}
