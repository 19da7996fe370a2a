package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/release"
)

func (h *program) reportCommand() *cobra.Command {
	var report release.Report
	command := &cobra.Command{
		Use:   "report VERSION COMPONENT --commit ID --digest DIGEST",
		Short: "Tell a release what a CI job built",
		Args:  takes("VERSION", "COMPONENT"),
		RunE: h.inProject(func(ctx context.Context, api projectAPI, args []string) error {
			view, err := apiPost[release.View](ctx, api, api.path("releases", args[0], "builds", args[1]), report)
			if err != nil {
				return err
			}
			return h.print(view, func(p *page) {
				p.line("The report on %s is stored. %s is %s.", args[1], view.Version, view.State)
			})
		}),
	}
	command.Flags().StringVar(&report.Commit, "commit", "", "the commit that was built")
	command.Flags().StringVar(&report.Digest, "digest", "", "the digest that was pushed to the component's image")
	command.Flags().StringVar(&report.RunURL, "run-url", "", "where the build's log is")
	command.Flags().BoolVar(&report.Failed, "failed", false, "report that the build failed")
	return command
}
