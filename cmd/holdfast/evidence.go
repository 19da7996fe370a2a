package main

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/client"
	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/rollout"
	"github.com/holdfast-release/holdfast/server"
)

func (a *app) evidenceCommand() *cobra.Command {
	var testimony rollout.Testimony
	add := &cobra.Command{
		Use:     "add NAME passed|failed",
		Short:   "Report a test result; it holds for the same digests in every release",
		Example: "  holdfast evidence add e2e passed --release v0.13.0-rc1 --url \"$RUN_URL\"",
		Args:    takes("NAME", "passed|failed"),
		RunE: a.inProject(func(command *cobra.Command, api projectAPI, args []string) error {
			if testimony.Name, testimony.Passed = args[0], args[1] == "passed"; !testimony.Passed && args[1] != "failed" {
				return fault.Invalid.Errorf("a test has passed or failed, not %q", args[1])
			}
			result, err := client.Call[compat.Result](command.Context(), api.Client, http.MethodPost, api.path("evidence"), testimony)
			if err != nil {
				return err
			}
			return a.print(result, func(p *page) { p.results(result) })
		}),
	}
	add.Flags().StringVar(&testimony.Release, "release", "", "it ran on the images of this `version`")
	add.Flags().StringSliceVar(&testimony.Components, "component", nil, "only this component of the release was in it")
	add.Flags().StringToStringVar((*map[string]string)(&testimony.Digests), "digest", nil, "it ran on `COMPONENT=DIGEST`")
	add.Flags().StringVar(&testimony.URL, "url", "", "where the run can be seen")
	var limit int
	list := &cobra.Command{
		Use:   "list",
		Short: "List the test results, newest first",
		Args:  takes(),
		RunE: a.inProject(func(command *cobra.Command, api projectAPI, _ []string) error {
			results, err := client.List[compat.Result](command.Context(), api.Client, api.path("evidence"), limit)
			if err != nil {
				return err
			}
			return a.print(server.List[compat.Result]{Items: results}, func(p *page) { p.results(results...) })
		}),
	}
	list.Flags().IntVar(&limit, "limit", 50, "list at most this many; 0 lists all")
	return group("evidence", "Report and list test results", add, list)
}

func (p *page) results(results ...compat.Result) {
	p.line("TEST\tRESULT\tREPORTED\tBY\tIMAGES")
	for _, result := range results {
		outcome, images := "failed", []string{}
		if result.Passed {
			outcome = "passed"
		}
		for _, name := range slices.Sorted(maps.Keys(result.Digests)) {
			images = append(images, name+"@"+shortDigest(result.Digests[name]))
		}
		p.line("%s\t%s\t%s\t%s\t%s", result.Name, outcome, result.At.Format(time.DateTime), result.Reporter, strings.Join(images, ", "))
	}
}
