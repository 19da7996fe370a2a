package main

import (
	"context"

	"github.com/spf13/cobra"
)

func (h *program) retryCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "retry VERSION",
		Short: "Set a failed release going again with its frozen plan, and wait",
		Args:  takes("VERSION"),
		RunE: h.inProject(func(ctx context.Context, api projectAPI, args []string) error {
			view, err := api.act(ctx, args[0], "retry", nil)
			if err != nil {
				return err
			}
			return h.await(ctx, api, view)
		}),
	}
}
