package main

import (
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/client"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/release"
)

func (a *app) notesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "notes VERSION",
		Short: "Print a release's notes, in Markdown",
		Args:  takes("VERSION"),
		RunE: a.inProject(func(command *cobra.Command, api projectAPI, args []string) error {
			view, err := client.Call[release.View](command.Context(), api.Client, http.MethodGet, api.path("releases", args[0]), nil)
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
			return a.print(result, func(p *page) {
				for line := range strings.Lines(view.Notes) {
					p.line("%s", strings.TrimSuffix(line, "\n"))
				}
			})
		}),
	}
}
