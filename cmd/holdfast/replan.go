package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/server"
)

func (a *app) replanCommand() *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:   "replan VERSION",
		Short: "Plan the lead again after its branch moved under the write-back, and wait",
		Args:  takes("VERSION"),
		RunE: a.inProject(func(command *cobra.Command, api projectAPI, args []string) error {
			ctx := command.Context()
			view, err := api.act(ctx, args[0], "replan", server.Replan{DryRun: true})
			if err != nil {
				return err
			}
			if err := cmp.Or(write(a.stderr, func(p *page) { p.preview(view.Plan) }), view.Obstacle()); err != nil {
				return err
			}
			if !yes {
				if err := a.confirm("Release " + view.Version + " with this lead?"); err != nil {
					return err
				}
			}
			if view, err = api.act(ctx, args[0], "replan", server.Replan{Approval: server.Approval{Plan: view.ID}}); err != nil {
				return err
			}
			return a.await(ctx, api, view)
		}),
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return command
}
