package main

import (
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/client"
	"github.com/holdfast-release/holdfast/internal/plan"
)

func (a *app) changesCommand() *cobra.Command {
	var line string
	command := &cobra.Command{
		Use:   "changes",
		Short: "Show what has changed since the last release",
		Args:  takes(),
		RunE: a.inProject(func(command *cobra.Command, api projectAPI, _ []string) error {
			ctx := command.Context()
			if a.local != nil {
				if err := a.local.Releases.Refresh(ctx, api.config); err != nil {
					return err
				}
			}
			changes, err := client.Call[plan.Plan](ctx, api.Client, http.MethodGet, api.path("changes")+"?line="+url.QueryEscape(line), nil)
			if err != nil {
				return err
			}
			return a.print(changes, func(p *page) {
				p.line("Changes to %s. The next version could be %s.\n", changes.Project, changes.Version)
				p.plan(changes)
			})
		}),
	}
	command.Flags().StringVar(&line, "line", "", "the release line (default main)")
	return command
}
