package main

import (
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/client"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/release"
	"github.com/holdfast-release/holdfast/server"
)

func (a *app) releasesCommand() *cobra.Command {
	var limit int
	command := &cobra.Command{
		Use:   "releases [VERSION]",
		Short: "List the releases, or show one",
		Args:  takes("[VERSION]"),
		RunE: a.inProject(func(command *cobra.Command, api projectAPI, args []string) error {
			if len(args) == 1 {
				view, err := client.Call[release.View](command.Context(), api.Client, http.MethodGet, api.path("releases", args[0]), nil)
				if err != nil {
					return err
				}
				return a.print(view, func(p *page) { p.release(view) })
			}
			views, err := client.List[release.View](command.Context(), api.Client, api.path("releases"), limit)
			if err != nil {
				return err
			}
			return a.print(server.List[release.View]{Items: views}, func(p *page) {
				p.line("VERSION\tSTATE\tSTARTED\tBY\tNEW IMAGES")
				for _, view := range views {
					var published []string
					for _, c := range view.Components {
						if c.Action == plan.Publish {
							published = append(published, c.Name)
						}
					}
					p.line("%s\t%s\t%s\t%s\t%s", view.Version, view.State, view.CreatedAt.Format(time.DateTime), view.Proposer, strings.Join(published, ", "))
				}
			})
		}),
	}
	command.Flags().IntVar(&limit, "limit", 50, "list at most this many; 0 lists all")
	return command
}

func (p *page) release(view release.View) {
	p.line("%s %s: %s. Plan %s, by %s.\n", view.Project, view.Version, view.State, view.ID, view.Proposer)
	if p.plan(view.Plan); len(view.Steps) > 0 {
		p.line("\nSteps:")
	}
	for _, step := range view.Steps {
		p.line("  %s\t%s\t%s", step.Name(), step.Status, step.Detail)
	}
	for _, approval := range view.Approvals {
		p.line("\nApproved by %s.", approval.By)
	}
	if w := view.Withdrawal; w != nil {
		p.line("\nWithdrawn by %s: %s", w.By, w.Reason)
	}
	if view.Error != "" {
		p.line("\nError: %s", view.Error)
	}
}
