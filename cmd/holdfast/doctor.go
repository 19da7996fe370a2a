package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/doctor"
	"github.com/holdfast-release/holdfast/internal/fault"
)

func (a *app) doctorCommand() *cobra.Command {
	command := &cobra.Command{Use: "doctor", Short: "Try each credential, remote and permission, and say how to mend it; changes nothing", Args: takes()}
	timeout := command.Flags().Duration("timeout", 30*time.Second, "how long each check may take")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if a.serverURL != "" {
			return fault.Invalid.Errorf("doctor tries the credentials of the machine that it runs on: run it beside the server, without --server or HOLDFAST_SERVER")
		}
		if *timeout <= 0 {
			return fault.Invalid.Errorf("--timeout takes a length of time above zero, such as 30s")
		}
		c, err := config.Load(a.configFile)
		if err != nil {
			return err
		}
		if a.projectName != "" {
			project, err := c.Project(a.projectName)
			if err != nil {
				return fault.Invalid.Errorf("%w", err)
			}
			c.Projects = []*config.Project{project}
		}
		setup := doctor.Setup{Config: c, DatabaseURL: a.databaseURL, DataDir: a.dataFolder(), WebhookSecret: os.Getenv("HOLDFAST_WEBHOOK_SECRET"), Timeout: *timeout}
		report := doctor.Examine(command.Context(), setup, a.progress)
		if err := command.Context().Err(); err != nil {
			return err
		}
		if err := a.print(report, func(p *page) { showReport(p, report) }); err != nil || report.OK {
			return err
		}
		return fmt.Errorf("%s failed", count(report.Count(doctor.Failed), "check"))
	}
	return command
}

func showReport(p *page, report doctor.Report) {
	for _, f := range report.Findings {
		p.line("%s\t%s\t%s: %s", string(f.Status), f.Check, f.Subject, f.Message)
		if f.Remedy != "" {
			p.line("\t\t-> %s", f.Remedy)
		}
	}
	p.line("\n%d passed, %s, %d failed.", report.Count(doctor.OK), count(report.Count(doctor.Warning), "warning"), report.Count(doctor.Failed))
}
