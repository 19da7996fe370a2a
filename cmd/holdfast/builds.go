package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/client"
	"github.com/holdfast-release/holdfast/internal/release"
	"github.com/holdfast-release/holdfast/server"
)

func (h *program) buildsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "builds",
		Short: "List what a CI job should build and report now",
		Args:  takes(),
		RunE: h.inProject(func(ctx context.Context, api projectAPI, _ []string) error {
			builds, err := client.List[release.Build](ctx, api.Client, api.path("builds"), 0)
			if err != nil {
				return err
			}
			return h.print(server.List[release.Build]{Items: builds}, func(p *page) {
				p.line("VERSION\tCOMPONENT\tCOMMIT\tIMAGE")
				for _, build := range builds {
					p.line("%s\t%s\t%s\t%s", build.Version, build.Component, build.Commit, build.Image)
				}
			})
		}),
	}
}
