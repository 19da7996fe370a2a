package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/server"
)

func (h *program) replanCommand() *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:   "replan VERSION",
		Short: "Take a corrected publish.workflow, or the lead's moved branch, into a failed release, and wait",
		Args:  takes("VERSION"),
		RunE: h.inProject(func(ctx context.Context, api projectAPI, args []string) error {
			view, err := api.act(ctx, args[0], "replan", server.Replan{DryRun: true})
			if err != nil {
				return err
			}
			if err := cmp.Or(write(h.stderr, func(p *page) { p.preview(view.Plan) }), view.Obstacle()); err != nil {
				return err
			}
			if !yes {
				if err := h.confirm("Release " + view.Version + " with this plan?"); err != nil {
					return err
				}
			}
			view, err = api.act(ctx, args[0], "replan", server.Replan{Approval: server.Approval{Plan: view.ID}})
			if err != nil {
				return err
			}
			return h.await(ctx, api, view)
		}),
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return command
}
