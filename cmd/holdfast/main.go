// Holdfast releases a product that is built from several repositories, and publishes only what changed.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// version is set by "make dist". Otherwise the module's version stands in.
var version string

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	a := &app{stdout: os.Stdout, stderr: os.Stderr}
	defer a.close()
	command, err := a.root().ExecuteContextC(ctx)
	if a.announce(ctx); err == nil {
		return 0
	}
	if !a.started {
		err = fault.Invalid.Errorf("%w\nSee \"%s --help\".", err, command.CommandPath())
	}
	fmt.Fprintln(a.stderr, "holdfast:", printable(fault.Redact(err.Error())))
	return fault.KindOf(err).ExitCode()
}

func (a *app) root() *cobra.Command {
	if info, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(version, info.Main.Version)
	}
	root := &cobra.Command{
		Use:   "holdfast",
		Short: "Release a product of several repositories, and publish only what changed",
		Long: `Holdfast releases a product that is built from several repositories. It publishes a new
image only where something that reaches the image changed, and keeps the digest of all else.

Exit codes: 0 done, 1 failed, 2 bad usage or configuration, 3 refused by a rule or a conflict.`,
		Version: version, SilenceErrors: true, SilenceUsage: true, PersistentPreRunE: a.start,
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&a.configFile, "config", "c", "", "the configuration (default $HOLDFAST_CONFIG, or holdfast.yaml)")
	flags.StringVar(&a.dataDir, "data-dir", "", "the folder for mirrors and SQLite (default $HOLDFAST_DATA_DIR, or .holdfast beside the configuration)")
	flags.StringVar(&a.databaseURL, "database-url", "", "a postgres:// URL (default $HOLDFAST_DATABASE_URL, or SQLite)")
	flags.StringVar(&a.projectName, "project", "", "the project; needless with only one")
	flags.StringVar(&a.serverURL, "server", "", "work through this server, with $HOLDFAST_TOKEN (default $HOLDFAST_SERVER)")
	flags.StringVarP(&a.output, "output", "o", "text", "text or json")
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	cobra.EnableCommandSorting = false
	section("Set up", a.demoCommand(), a.initCommand(), a.validateCommand(), a.doctorCommand(), a.importCommand(), a.schemaCommand())
	section("See what changed", a.changesCommand(), a.diffCommand(), a.replayCommand())
	section("Release", a.planCommand(), a.releaseCommand(), a.matrixCommand(), a.pinCommand(), a.releasesCommand(), a.notesCommand(),
		a.approveCommand(), a.retryCommand(), a.replanCommand(), a.cancelCommand(), a.withdrawCommand(), a.buildsCommand(), a.reportCommand())
	section("Roll out", a.environmentsCommand(), a.adoptCommand(), a.impactCommand(), a.checkCommand(), a.rolloutCommand(), a.compatibilityCommand(), a.evidenceCommand())
	section("Operate", a.serveCommand(), a.tokenCommand(), a.auditCommand(), a.verifyCommand(), a.backupCommand())
	a.complete(root)
	return root
}

// formatsAnnotation lists a command's values of -o, where it has more than text and json.
const formatsAnnotation = "formats"

func formatsOf(command *cobra.Command) []string {
	return strings.Fields(cmp.Or(command.Annotations[formatsAnnotation], "text json"))
}

// start runs once the usage is known to be sound. The environment is read here, so that help never shows a secret as a default.
func (a *app) start(command *cobra.Command, _ []string) error {
	formats := formatsOf(command)
	if !slices.Contains(formats, a.output) {
		return fmt.Errorf("-o takes one of %s, not %q", strings.Join(formats, ", "), a.output)
	}
	if err := command.ValidateRequiredFlags(); err != nil {
		return err
	}
	a.configFile = cmp.Or(a.configFile, os.Getenv("HOLDFAST_CONFIG"), "holdfast.yaml")
	a.dataDir = cmp.Or(a.dataDir, os.Getenv("HOLDFAST_DATA_DIR"))
	a.databaseURL = cmp.Or(a.databaseURL, os.Getenv("HOLDFAST_DATABASE_URL"))
	a.serverURL = cmp.Or(a.serverURL, os.Getenv("HOLDFAST_SERVER"))
	a.started = true
	return nil
}

// takes checks a command's arguments, and names them if they are wrong. An optional one is written in brackets.
func takes(names ...string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		required := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.HasPrefix(name, "[") })
		if len(args) < len(required) || len(args) > len(names) {
			return fmt.Errorf("%s takes %s, but was given %d", command.Name(), cmp.Or(strings.Join(names, " "), "no argument"), len(args))
		}
		return nil
	}
}

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	command.AddCommand(commands...)
	return command
}
