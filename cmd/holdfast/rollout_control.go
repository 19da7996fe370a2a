package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/rollout"
)

func rolloutFlag(command *cobra.Command, shown *rollout.Shown) {
	command.Flags().Int64Var(&shown.Rollout, "rollout", 0, "refuse unless the newest rollout has this `id`")
}

func noWaitFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("no-wait", false, "return at once; a server or another command carries it out")
}

func (h *program) pauseCommand() *cobra.Command {
	var shown rollout.Shown
	command := &cobra.Command{
		Use:   "pause --env E",
		Short: "Let the current wave finish, and start no other",
		Args:  takes(),
	}
	rolloutFlag(command, &shown)
	return h.inEnvironment(command, func(ctx context.Context, api environmentAPI, _ []string) error {
		return h.control(ctx, api, "pause", shown, false)
	})
}

func (h *program) resumeCommand() *cobra.Command {
	var order rollout.ResumeOrder
	command := &cobra.Command{
		Use:   "resume --env E",
		Short: "Go on after a pause, the gate or a halt, and wait; a halted abort stays an abort",
		Args:  takes(),
	}
	rolloutFlag(command, &order.Shown)
	command.Flags().StringSliceVar(&order.Override, "override", nil,
		"stop waiting for the install manifests: the `finding`'s id, or its rule; needs --reason")
	command.Flags().StringVar(&order.Reason, "reason", "", "why the finding is overridden; it is stored")
	noWait := noWaitFlag(command)
	return h.inEnvironment(command, func(ctx context.Context, api environmentAPI, _ []string) error {
		return h.control(ctx, api, "resume", order, !*noWait)
	})
}

func (h *program) abortCommand() *cobra.Command {
	var order rollout.AbortOrder
	command := &cobra.Command{
		Use:   "abort --env E",
		Short: "Restore the previous references, then free every hold; what had moved goes back at once",
		Args:  takes(),
	}
	rolloutFlag(command, &order.Shown)
	command.Flags().BoolVar(&order.Abandon, "abandon", false,
		"end an abort that has halted without reaching the cluster, which stays as it is")
	noWait := noWaitFlag(command)
	return h.inEnvironment(command, func(ctx context.Context, api environmentAPI, _ []string) error {
		return h.control(ctx, api, "abort", order, !*noWait && !order.Abandon)
	})
}

func (h *program) control(ctx context.Context, api environmentAPI, verb string, order any, waits bool) error {
	view, err := apiPost[rollout.View](ctx, api.projectAPI, api.route(verb), order)
	if err != nil {
		return err
	}
	if !waits {
		return h.printRollout(view)
	}
	return h.awaitRollout(ctx, api.projectAPI, view, false)
}
