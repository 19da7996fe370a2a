package main

import (
	"context"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/client"
	"github.com/holdfast-release/holdfast/server"
)

func (h *program) tokenCommand() *cobra.Command {
	var role string
	create := &cobra.Command{
		Use:   "create NAME --role ROLE",
		Short: "Make a token, and print it for the only time",
		Args:  takes("NAME"),
		RunE: h.connected(func(ctx context.Context, api *client.Client, args []string) error {
			request := server.TokenRequest{Name: args[0], Role: role}
			token, err := client.Call[server.NewToken](ctx, api, http.MethodPost, "/tokens", request)
			if err != nil {
				return err
			}
			return h.print(token, func(p *page) { p.line("%s", token.Token) })
		}),
	}
	create.Flags().StringVar(&role, "role", "viewer", "viewer, ci, manager or admin")
	list := &cobra.Command{
		Use:   "list",
		Short: "List the tokens",
		Args:  takes(),
		RunE: h.connected(func(ctx context.Context, api *client.Client, _ []string) error {
			tokens, err := client.List[access.Token](ctx, api, "/tokens", 0)
			if err != nil {
				return err
			}
			return h.print(server.List[access.Token]{Items: tokens}, func(p *page) {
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
		RunE: h.connected(func(ctx context.Context, api *client.Client, args []string) error {
			_, err := api.Raw(ctx, http.MethodDelete, client.Path("tokens", args[0]), nil)
			return err
		}),
	}
	return group("token", "Manage the tokens of the REST API", create, list, revoke)
}
