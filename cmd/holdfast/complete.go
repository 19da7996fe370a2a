package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/matrix"
)

// complete teaches the shell the values of flags and arguments. They are known by
// their names, so a new command that uses the same names needs nothing here.
func (a *app) complete(command *cobra.Command) {
	pairs := func(*cobra.Command) (names []string) {
		for _, name := range a.componentNames(nil) {
			names = append(names, name+"=")
		}
		return names
	}
	for flag, values := range map[string]func(*cobra.Command) []string{
		"output": formatsOf, "project": a.projectNames, "env": a.environmentNames, "line": a.lineNames,
		"component": a.componentNames, "force": a.componentNames, "ref": pairs, "with": pairs, "digest": pairs,
		"role": roleNames, "pin": func(*cobra.Command) []string { return []string{string(matrix.PinDigest), string(matrix.PinTag)} },
	} {
		found := cmp.Or(command.Flags().Lookup(flag), command.PersistentFlags().Lookup(flag))
		// Some of these names also serve as switches, or for a plain digest.
		if found == nil || found.Value.Type() == "bool" || flag == "digest" && !strings.Contains(found.Usage, "COMPONENT=") {
			continue
		}
		// This fails only for a flag that a parent has already registered.
		_ = command.RegisterFlagCompletionFunc(flag, func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return offer(values(command), typed)
		})
	}
	if command.HasParent() && !command.HasSubCommands() {
		command.ValidArgsFunction = a.completeArgument
	}
	for _, child := range command.Commands() {
		a.complete(child)
	}
}

func (a *app) completeArgument(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	names := strings.Fields(command.Use)[1:]
	switch {
	case slices.Contains(names, "FILE"), slices.Contains(names, "URL..."):
		return nil, cobra.ShellCompDirectiveDefault
	case len(args) >= len(names):
	case strings.Trim(names[len(args)], "[]") == "COMPONENT":
		return offer(a.componentNames(command), typed)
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

func roleNames(*cobra.Command) (names []string) {
	for _, role := range access.Roles {
		names = append(names, string(role))
	}
	return names
}

// configured returns the projects that --project allows. A key press opens no database and reaches no server.
func (a *app) configured(only string) []*config.Project {
	c, err := config.Load(a.configFile)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(c.Projects, func(p *config.Project) bool { return only != "" && p.Name != only })
}

func (a *app) projectNames(*cobra.Command) (names []string) {
	for _, project := range a.configured("") {
		names = append(names, project.Name)
	}
	return names
}

func (a *app) componentNames(*cobra.Command) (names []string) {
	for _, project := range a.configured(a.projectName) {
		for _, component := range project.Components {
			names = append(names, component.Name)
		}
	}
	return names
}

func (a *app) environmentNames(*cobra.Command) (names []string) {
	for _, project := range a.configured(a.projectName) {
		for _, environment := range project.Environments {
			names = append(names, environment.Name)
		}
	}
	return names
}

func (a *app) lineNames(*cobra.Command) (names []string) {
	for _, project := range a.configured(a.projectName) {
		for _, line := range project.Lines {
			names = append(names, line.Name)
		}
	}
	return names
}
