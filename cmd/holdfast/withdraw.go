package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/server"
)

func (h *program) withdrawCommand() *cobra.Command {
	var withdrawal server.Withdrawal
	command := &cobra.Command{
		Use:   "withdraw VERSION --reason TEXT",
		Short: "Take a published release out of use, with the candidates that have its images",
		Args:  takes("VERSION"),
		RunE: h.inProjectOnRecord(func(ctx context.Context, api projectAPI, args []string) error {
			view, err := api.act(ctx, args[0], "withdraw", withdrawal)
			if err != nil {
				return err
			}
			return h.printEnding(view, func(p *page) {
				p.line("%s is withdrawn. It is no longer a baseline or the default, "+
					"and its new digests will not be promoted again.", view.Version)
			})
		}),
	}
	command.Flags().StringVar(&withdrawal.Reason, "reason", "", "why; it is stored with the release")
	return command
}
