package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/client"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/server"
)

func (h *program) auditCommand() *cobra.Command {
	var limit int
	command := &cobra.Command{
		Use:   "audit",
		Short: "List the record of every write, newest first",
		Args:  takes(),
		RunE: h.connected(func(ctx context.Context, api *client.Client, _ []string) error {
			records, err := client.List[event.Record](ctx, api, "/audit", limit)
			if err != nil {
				return err
			}
			return h.print(server.List[event.Record]{Items: records}, func(p *page) {
				p.line("AT\tACTOR\tACTION\tPROJECT\tSUBJECT\tDETAIL")
				for _, r := range records {
					at := r.At.Format(time.DateTime)
					p.line("%s\t%s\t%s\t%s\t%s\t%s", at, r.Actor, string(r.Action), r.Project, r.Subject, r.Detail)
				}
			})
		}),
	}
	command.Flags().IntVar(&limit, "limit", 50, "list at most this many; 0 lists all")
	return command
}
