package main

import (
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/client"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/server"
)

func (a *app) tokenCommand() *cobra.Command {
	var role string
	create := &cobra.Command{
		Use:   "create NAME --role ROLE",
		Short: "Make a token, and print it for the only time",
		Args:  takes("NAME"),
		RunE: a.connected(func(command *cobra.Command, api *client.Client, args []string) error {
			token, err := client.Call[server.NewToken](command.Context(), api, http.MethodPost, "/tokens", server.TokenRequest{Name: args[0], Role: role})
			if err != nil {
				return err
			}
			return a.print(token, func(p *page) { p.line("%s", token.Token) })
		}),
	}
	create.Flags().StringVar(&role, "role", "viewer", "viewer, ci, manager or admin")
	list := &cobra.Command{
		Use:   "list",
		Short: "List the tokens",
		Args:  takes(),
		RunE: a.connected(func(command *cobra.Command, api *client.Client, _ []string) error {
			tokens, err := client.List[store.Token](command.Context(), api, "/tokens", 0)
			if err != nil {
				return err
			}
			return a.print(server.List[store.Token]{Items: tokens}, func(p *page) {
				p.line("NAME\tROLE\tCREATED")
				for _, token := range tokens {
					p.line("%s\t%s\t%s", token.Name, token.Role, token.CreatedAt.Format(time.DateTime))
				}
			})
		}),
	}
	revoke := &cobra.Command{
		Use:   "revoke NAME",
		Short: "Revoke a token",
		Args:  takes("NAME"),
		RunE: a.connected(func(command *cobra.Command, api *client.Client, args []string) error {
			_, err := api.Raw(command.Context(), http.MethodDelete, client.Path("tokens", args[0]), nil)
			return err
		}),
	}
	return group("token", "Manage the tokens of the REST API", create, list, revoke)
}
