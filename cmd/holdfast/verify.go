package main

import (
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/client"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/store"
)

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Check that no published tag has moved, and that no digest has gone",
		Args:  takes(),
		RunE: a.inProject(func(command *cobra.Command, api projectAPI, _ []string) error {
			a.progress("Checking the tags and digests of %s.", api.name)
			v, err := client.Call[store.Verification](command.Context(), api.Client, http.MethodPost, api.path("verification"), nil)
			if err != nil {
				return err
			}
			err = a.print(v, func(p *page) {
				for _, damage := range v.Damage {
					p.line("%s\t%s", damage.Release, damage.Message)
				}
				p.line("Checked %d tags and digests: %d damaged.", v.Checked, len(v.Damage))
			})
			switch {
			case len(v.Errors) > 0:
				return fault.Failed.Errorf("not everything could be checked:\n  %s", strings.Join(v.Errors, "\n  "))
			case len(v.Damage) > 0:
				return fault.Refused.Errorf("what was published has changed: restore it, or withdraw the releases that rely on it")
			}
			return err
		}),
	}
}
