package watch

import (
	"context"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
)

// Changes returns a line's stored change sets, in the form of a plan for its next version.
func (s *Service) Changes(
	ctx context.Context, by access.Actor, project *config.Project, lineName string,
) (plan.Plan, error) {
	if err := by.Authorise(access.Read, project.Name); err != nil {
		return plan.Plan{}, err
	}
	line, err := project.Line(lineName)
	if err != nil {
		return plan.Plan{}, err
	}
	history, err := s.Store.History(ctx, project.Name)
	if err != nil {
		return plan.Plan{}, err
	}
	scans, err := s.Store.Scans(ctx, project.Name)
	if err != nil {
		return plan.Plan{}, err
	}
	return planFromScans(project, line, history, scans), nil
}

func planFromScans(project *config.Project, line *config.Line, history plan.History, scans []store.Scan) plan.Plan {
	byRepo := map[string]store.Scan{}
	for _, scan := range scans {
		byRepo[scan.Repo] = scan
	}
	var observed []plan.Observed
	var usedTags []string
	for _, component := range project.Components {
		repo := component.Repository.Key()
		c := lastScanned(byRepo[repo], line, component)
		observed = append(observed, plan.Observed{Component: c, RepoKey: repo})
		usedTags = append(usedTags, c.UnknownTags...)
		if c.Baseline != nil {
			usedTags = append(usedTags, c.Baseline.Tag)
		}
	}
	next := nextVersion(project, line, history, usedTags)
	for i := range observed {
		if observed[i].Action == plan.Publish {
			observed[i].Tag = next.String()
		}
	}
	return plan.Assemble(project.Name, line.Name, next, history, observed)
}

// lastScanned returns a component as a scan has it.
func lastScanned(scan store.Scan, line *config.Line, component *config.Component) plan.Component {
	c := plan.Unreadable(describe(component, line), "it has not been scanned yet")
	for _, scanned := range scan.Result[line.Name] {
		if scanned.Name == component.Name {
			c = scanned
		}
	}
	c.SeenAt = scan.SeenAt
	if scan.Error != "" {
		return plan.Unreadable(c, scan.Error)
	}
	return c
}

// nextVersion suggests a line's next version: on main a new minor one, elsewhere a patch.
func nextVersion(project *config.Project, line *config.Line, history plan.History, tags []string) version.Version {
	if line.Name != config.MainLine {
		if highest := history.Highest(tags, line.Range.Contains); !highest.IsZero() {
			return highest.Next()
		}
		return line.Range.Start()
	}
	next := line.Range.Start()
	if highest := history.Highest(tags, func(version.Version) bool { return true }); !highest.IsZero() {
		next = highest.NextMinor()
	}
	// Another line may own the next few minor versions.
	for range len(project.Lines) {
		if project.LineOf(next) != line {
			next = next.Final().NextMinor()
		}
	}
	return next
}
