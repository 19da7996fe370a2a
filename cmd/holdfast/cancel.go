package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/plan"
)

func (h *program) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cancel VERSION",
		Short: "End a release that is not published, and list what stays written",
		Args:  takes("VERSION"),
		RunE: h.inProject(func(ctx context.Context, api projectAPI, args []string) error {
			view, err := api.act(ctx, args[0], "cancel", nil)
			if err != nil {
				return err
			}
			return h.printEnding(view, func(p *page) {
				if slices.ContainsFunc(view.Steps, func(step plan.Step) bool { return step.MayHaveTagged }) {
					p.line("%s is cancelled. Its tags stay, so the version cannot be used again.", view.Version)
				} else {
					p.line("%s is cancelled. It made no tag, so the version can be used again.", view.Version)
				}
			})
		}),
	}
}
