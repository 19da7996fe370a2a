package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/server"
)

func (h *program) approveCommand() *cobra.Command {
	var approval server.Approval
	command := &cobra.Command{
		Use:   "approve VERSION",
		Short: "Approve a release that another manager proposed",
		Args:  takes("VERSION"),
		RunE: h.inProject(func(ctx context.Context, api projectAPI, args []string) error {
			view, err := api.act(ctx, args[0], "approve", approval)
			if err != nil {
				return err
			}
			return h.print(view, func(p *page) {
				needed := count(view.ApprovalsNeeded, "approval")
				p.line("%s has %d of %s, for plan %s.", view.Version, len(view.Approvals), needed, view.ID)
			})
		}),
	}
	command.Flags().StringVar(&approval.Plan, "plan", "", "refuse unless the frozen plan has this `ID`")
	return command
}
