package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/release"
)

func (h *program) notesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "notes VERSION",
		Short: "Print a release's notes, in Markdown",
		Args:  takes("VERSION"),
		RunE: h.inProject(func(ctx context.Context, api projectAPI, args []string) error {
			view, err := apiGet[release.View](ctx, api, api.path("releases", args[0]))
			if err != nil {
				return err
			}
			if view.Notes == "" {
				return fault.NotFound.Errorf("%s has no notes: they are written when Holdfast publishes a release", view.Version)
			}
			result := struct {
				Version string `json:"version"`
				Notes   string `json:"notes"`
			}{view.Version, view.Notes}
			return h.print(result, func(p *page) {
				for line := range strings.Lines(view.Notes) {
					p.line("%s", strings.TrimSuffix(line, "\n"))
				}
			})
		}),
	}
}
