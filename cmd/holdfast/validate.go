package main

import (
	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/app"
	"github.com/holdfast-release/holdfast/internal/config"
)

func (h *program) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate",
		Short: "Check the configuration, without reaching anything that it names",
		Args:  takes(),
		RunE: func(*cobra.Command, []string) error {
			c, err := app.LoadConfig(h.configFile)
			if err != nil {
				return err
			}
			result := struct {
				OK         bool             `json:"ok"`
				Projects   int              `json:"projects"`
				Components int              `json:"components"`
				Warnings   []config.Overlap `json:"warnings,omitempty"`
			}{OK: true, Projects: len(c.Projects), Warnings: c.Overlaps()}
			for _, project := range c.Projects {
				result.Components += len(project.Components)
			}
			return h.print(result, func(p *page) {
				p.line("%s is valid: %s, %s.",
					h.configFile, count(result.Projects, "project"), count(result.Components, "component"))
				for _, overlap := range result.Warnings {
					p.line("Warning: %s. %s", overlap.Message, overlap.Remedy)
				}
			})
		},
	}
}
