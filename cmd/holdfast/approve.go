package main

import (
	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/server"
)

func (a *app) approveCommand() *cobra.Command {
	var approval server.Approval
	command := &cobra.Command{
		Use:   "approve VERSION",
		Short: "Approve a release that another manager proposed",
		Args:  takes("VERSION"),
		RunE: a.inProject(func(command *cobra.Command, api projectAPI, args []string) error {
			view, err := api.act(command.Context(), args[0], "approve", approval)
			if err != nil {
				return err
			}
			return a.print(view, func(p *page) {
				p.line("%s has %d of %s, for plan %s.", view.Version, len(view.Approvals), count(view.ApprovalsNeeded, "approval"), view.ID)
			})
		}),
	}
	command.Flags().StringVar(&approval.Plan, "plan", "", "refuse unless the frozen plan has this `ID`")
	return command
}
