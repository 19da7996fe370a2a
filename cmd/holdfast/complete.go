package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/app"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/matrix"
)

// completions returns the values of each flag that has some. Flags are known by
// their names, so a new command that uses the same names needs nothing here.
func (h *program) completions() map[string]func(*cobra.Command) []string {
	return map[string]func(*cobra.Command) []string{
		"output":    formatsOf,
		"project":   h.projectNames,
		"env":       h.environmentNames,
		"line":      h.lineNames,
		"component": h.componentNames,
		"force":     h.componentNames,
		"ref":       h.componentKeys,
		"with":      h.componentKeys,
		"digest":    h.componentKeys,
		"role":      roleNames,
		"pin":       pinNames,
	}
}

// complete teaches the shell the values of a command's flags and arguments, and those of its children.
func (h *program) complete(command *cobra.Command) {
	for name, values := range h.completions() {
		flag := cmp.Or(command.Flags().Lookup(name), command.PersistentFlags().Lookup(name))
		if flag == nil {
			continue
		}
		// Some of these names also serve as switches, or for a plain digest.
		if kind := flag.Value.Type(); kind == "bool" || name == "digest" && kind == "string" {
			continue
		}
		complete := func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return offer(values(command), typed)
		}
		_ = command.RegisterFlagCompletionFunc(name, complete) // This fails only if a parent has registered the flag.
	}
	if command.HasParent() && !command.HasSubCommands() {
		command.ValidArgsFunction = h.completeArgument
	}
	for _, child := range command.Commands() {
		h.complete(child)
	}
}

func (h *program) completeArgument(
	command *cobra.Command, args []string, typed string,
) ([]string, cobra.ShellCompDirective) {
	names := strings.Fields(command.Use)[1:]
	switch {
	case slices.Contains(names, "FILE"), slices.Contains(names, "URL..."):
		return nil, cobra.ShellCompDirectiveDefault
	case len(args) >= len(names):
	case strings.Trim(names[len(args)], "[]") == "COMPONENT":
		return offer(h.componentNames(command), typed)
	case strings.Contains(names[len(args)], "|"):
		return offer(strings.Split(names[len(args)], "|"), typed)
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

func offer(values []string, typed string) ([]string, cobra.ShellCompDirective) {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	values = slices.DeleteFunc(values, func(value string) bool { return !strings.HasPrefix(value, typed) })
	if len(values) > 0 && strings.HasSuffix(values[0], "=") {
		return values, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	return values, cobra.ShellCompDirectiveNoFileComp
}

func pinNames(*cobra.Command) []string {
	return []string{string(matrix.PinDigest), string(matrix.PinTag)}
}

func roleNames(*cobra.Command) (names []string) {
	for _, role := range access.Roles {
		names = append(names, string(role))
	}
	return names
}

// configured returns the projects that --project allows. A key press opens no database and reaches no server.
func (h *program) configured(only string) []*config.Project {
	c, err := app.LoadConfig(h.configFile)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(c.Projects, func(p *config.Project) bool { return only != "" && p.Name != only })
}

func (h *program) projectNames(*cobra.Command) (names []string) {
	for _, project := range h.configured("") {
		names = append(names, project.Name)
	}
	return names
}

func (h *program) componentNames(*cobra.Command) (names []string) {
	for _, project := range h.configured(h.projectName) {
		names = append(names, project.ComponentNames()...)
	}
	return names
}

// componentKeys returns the starts of COMPONENT=VALUE.
func (h *program) componentKeys(command *cobra.Command) (keys []string) {
	for _, name := range h.componentNames(command) {
		keys = append(keys, name+"=")
	}
	return keys
}

func (h *program) environmentNames(*cobra.Command) (names []string) {
	for _, project := range h.configured(h.projectName) {
		for _, environment := range project.Environments {
			names = append(names, environment.Name)
		}
	}
	return names
}

func (h *program) lineNames(*cobra.Command) (names []string) {
	for _, project := range h.configured(h.projectName) {
		for _, line := range project.Lines {
			names = append(names, line.Name)
		}
	}
	return names
}
