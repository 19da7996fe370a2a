package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/rollout"
)

// goAhead is the flags of a command that starts restarts.
type goAhead struct {
	yes, noWait bool
	rollout.Override
}

func (g *goAhead) register(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVarP(&g.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&g.noWait, "no-wait", false, "return once it is stored; a server carries it out")
	flags.StringSliceVar(&g.Rules, "override", nil,
		"go ahead in spite of this `rule`'s findings; needs a manager and --reason")
	flags.StringVar(&g.Reason, "reason", "", "why a finding is overridden; it is stored")
}

func (h *program) rolloutCommand() *cobra.Command {
	var flags goAhead
	command := &cobra.Command{
		Use:     "rollout VERSION --env E",
		Short:   "Bring a release to an environment in waves, and wait; run again, it resumes or does nothing",
		Example: "  holdfast rollout v0.13.0 --env prod --yes\n  holdfast rollout rollback --env prod --yes",
		Args:    takes("VERSION"),
	}
	flags.register(command)
	command.AddCommand(
		h.rolloutStatusCommand(), h.rolloutListCommand(), h.rollbackCommand(), h.releaseHoldsCommand(),
		h.controlCommand("pause", "Let the current wave finish, and start no other", false),
		h.controlCommand("resume", "Go on after a pause, the gate or a halt, and wait", true),
		h.controlCommand("abort",
			"Restore the previous references, then free every hold; what had moved goes back at once", true))
	return h.inEnvironment(command, func(ctx context.Context, api environmentAPI, args []string) error {
		order := rollout.Order{Version: args[0], Override: flags.Override}
		return h.launch(ctx, api, flags, rollout.ImpactRequest{Version: args[0]}, "rollouts", order)
	})
}

func (h *program) rollbackCommand() *cobra.Command {
	var flags goAhead
	command := &cobra.Command{
		Use:   "rollback --env E",
		Short: "Undo the newest rollout in waves, and wait; what never moved is not restarted",
		Args:  takes(),
	}
	flags.register(command)
	return h.inEnvironment(command, func(ctx context.Context, api environmentAPI, _ []string) error {
		return h.launch(ctx, api, flags, rollout.ImpactRequest{Rollback: true}, "rollback", flags.Override)
	})
}

// launch shows the impact and asks, unless told not to, and then sends the order.
func (h *program) launch(
	ctx context.Context, api environmentAPI, flags goAhead, preview rollout.ImpactRequest, action string, order any,
) error {
	if !flags.yes {
		impact, err := apiPost[rollout.Impact](ctx, api.projectAPI, api.route("impact"), preview)
		if err == nil {
			err = write(h.stderr, func(p *page) { p.impact(impact) })
		}
		if err == nil {
			err = h.confirm("Go ahead in " + api.environment + "?")
		}
		if err != nil {
			return err
		}
	}
	view, err := apiPost[rollout.View](ctx, api.projectAPI, api.route(action), order)
	if err != nil {
		return err
	}
	if flags.noWait {
		return h.printRollout(view)
	}
	if err := write(h.stderr, func(p *page) { p.findings(view.Findings) }); err != nil {
		return err
	}
	return h.awaitRollout(ctx, api.projectAPI, view, false)
}

func (h *program) controlCommand(verb, short string, waits bool) *cobra.Command {
	command := &cobra.Command{Use: verb + " --env E", Short: short, Args: takes()}
	noWait := !waits
	if waits {
		command.Flags().BoolVar(&noWait, "no-wait", false, "return at once; a server or another command carries it out")
	}
	return h.inEnvironment(command, func(ctx context.Context, api environmentAPI, _ []string) error {
		view, err := apiPost[rollout.View](ctx, api.projectAPI, api.route(verb), nil)
		if err != nil {
			return err
		}
		if noWait {
			return h.printRollout(view)
		}
		return h.awaitRollout(ctx, api.projectAPI, view, false)
	})
}
