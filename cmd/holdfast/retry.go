package main

import "github.com/spf13/cobra"

func (a *app) retryCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "retry VERSION",
		Short: "Set a failed release going again with its frozen plan, and wait",
		Args:  takes("VERSION"),
		RunE: a.inProject(func(command *cobra.Command, api projectAPI, args []string) error {
			view, err := api.act(command.Context(), args[0], "retry", nil)
			if err != nil {
				return err
			}
			return a.await(command.Context(), api, view)
		}),
	}
}
