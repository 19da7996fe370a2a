package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/plan"
)

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cancel VERSION",
		Short: "End a release that is not published; if it made a tag, its version is spent",
		Args:  takes("VERSION"),
		RunE: a.inProject(func(command *cobra.Command, api projectAPI, args []string) error {
			view, err := api.act(command.Context(), args[0], "cancel", nil)
			if err != nil {
				return err
			}
			return a.print(view, func(p *page) {
				if slices.ContainsFunc(view.Steps, func(step plan.Step) bool { return step.MayHaveTagged }) {
					p.line("%s is cancelled. Its tags stay, so the version is spent.", view.Version)
				} else {
					p.line("%s is cancelled. It made no tag, so the version can be used again.", view.Version)
				}
			})
		}),
	}
}
