package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/client"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/rollout"
)

func (a *app) releaseHoldsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "release-holds --env E",
		Short: "Restore the saved references, then free every hold; it works even with the database lost",
		Args:  takes(),
	}
	name := envFlag(command)
	timeout := command.Flags().Duration("timeout", 5*time.Minute, "how long to wait for the controller")
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx := command.Context()
		step, err := a.restorer(ctx, *name)
		if err != nil {
			return err
		}
		var restoration rollout.Restoration
		tell, deadline := a.teller(), time.Now().Add(*timeout)
		err = a.follow(ctx, func(context.Context) error { return nil }, func() (_ bool, err error) {
			if restoration, err = step(); err == nil && !restoration.Done && time.Now().After(deadline) {
				err = errors.New("the holds stay, as freeing them now could restart everything: waited in vain until " + restoration.Awaited)
			}
			tell("Waiting until", restoration.Awaited)
			return restoration.Done, err
		})
		if err != nil {
			return err
		}
		return a.print(restoration, func(p *page) { p.line("Nothing is held in %s.", *name) })
	}
	return command
}

// restorer returns a step of releasing the holds: through the API, or straight to the cluster if the database cannot be opened.
func (a *app) restorer(ctx context.Context, environment string) (func() (rollout.Restoration, error), error) {
	api, err := a.project(ctx)
	if err == nil {
		return func() (rollout.Restoration, error) {
			return client.Call[rollout.Restoration](ctx, api.Client, http.MethodPost, api.path("environments", environment, "release-holds"), nil)
		}, nil
	}
	c, configErr := config.Load(a.configFile)
	if a.serverURL != "" || a.local != nil || configErr != nil {
		return nil, err
	}
	a.progress("Going on without the database, so the writes are recorded only here: %s", err)
	if a.projectName == "" && len(c.Projects) == 1 {
		a.projectName = c.Projects[0].Name
	}
	project, err := c.Project(a.projectName)
	if err != nil {
		return nil, fmt.Errorf("--project: %w", err)
	}
	env, err := project.Environment(environment)
	return func() (rollout.Restoration, error) {
		return rollout.ReleaseHolds(ctx, project, env, func(action, detail string) error {
			a.progress("%s %s", action, detail)
			return nil
		})
	}, err
}
