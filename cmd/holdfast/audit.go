package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/client"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/server"
)

func (a *app) auditCommand() *cobra.Command {
	var limit int
	command := &cobra.Command{
		Use:   "audit",
		Short: "List the record of every write, newest first",
		Args:  takes(),
		RunE: a.connected(func(command *cobra.Command, api *client.Client, _ []string) error {
			records, err := client.List[store.AuditRecord](command.Context(), api, "/audit", limit)
			if err != nil {
				return err
			}
			return a.print(server.List[store.AuditRecord]{Items: records}, func(p *page) {
				p.line("AT\tACTOR\tACTION\tPROJECT\tSUBJECT\tDETAIL")
				for _, r := range records {
					p.line("%s\t%s\t%s\t%s\t%s\t%s", r.At.Format(time.DateTime), r.Actor, r.Action, r.Project, r.Subject, r.Detail)
				}
			})
		}),
	}
	command.Flags().IntVar(&limit, "limit", 50, "list at most this many; 0 lists all")
	return command
}
