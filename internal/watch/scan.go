package watch

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/jobs"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/version"
)

// Request asks, in a transaction, for a look at some of a project's repositories; with none named, at all.
func (w *Watcher) Request(ctx context.Context, tx *store.Store, project *config.Project, repos ...string) error {
	if len(repos) == 0 {
		repos = slices.Sorted(maps.Keys(project.ByRepo()))
	}
	var scans []jobs.Job
	for _, repo := range repos {
		scans = append(scans, jobs.Job{Task: jobs.Scan, Project: project.Name, Subject: repo})
	}
	if err := tx.RequestScans(ctx, project.Name, repos); err != nil {
		return err
	}
	return w.Queue.Add(ctx, tx, scans...)
}

// Refresh looks at all of a project's repositories now, for a process that has no job queue.
func (w *Watcher) Refresh(ctx context.Context, project *config.Project) error {
	if err := w.Store.Transaction(ctx, func(tx *store.Store) error { return w.Request(ctx, tx, project) }); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(parallelRepos)
	for repo := range project.ByRepo() {
		group.Go(func() error { return w.Scan(ctx, project, repo) })
	}
	return group.Wait()
}

// Scan serves the requests for one repository. It returns at once if another
// process is at it, as that one looks again before it leaves.
func (w *Watcher) Scan(ctx context.Context, project *config.Project, repo string) error {
	for {
		scan, err := w.Store.Scan(ctx, project.Name, repo)
		if err != nil || !scan.IsPending() {
			return err
		}
		unlock, err := w.Store.TryLock(ctx, "scan "+project.Name+" "+repo)
		if unlock == nil {
			return err
		}
		err = w.scan(ctx, project, scan)
		if unlock(); err != nil {
			return err
		}
	}
}

// scan stores a broken repository's error as its outcome; it fails only if it cannot store.
func (w *Watcher) scan(ctx context.Context, project *config.Project, scan store.Scan) error {
	history, err := w.Store.History(ctx, project.Name)
	if err != nil {
		return err
	}
	components := project.ByRepo()[scan.Repo]
	if len(components) > 0 {
		err = w.Mirrors.With(ctx, components[0].Source, func(repo *gitrepo.Repo) error {
			scan.Result = map[string][]plan.Component{}
			for _, line := range project.Lines {
				look := scope{Watcher: w, project: project, line: line, history: history, watching: true}
				if line.Name != config.MainLine {
					look.version = nextVersion(project, line, history, repo.TagNames())
				}
				for _, component := range components {
					observed, err := look.observe(ctx, repo, component)
					if err != nil {
						observed.Component = plan.Unreadable(describe(component, line), err.Error())
					}
					scan.Result[line.Name] = append(scan.Result[line.Name], observed.Component)
				}
			}
			return nil
		})
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if now := store.Now(); err == nil {
		scan.Error, scan.SeenAt = "", &now
	} else {
		scan.Error = err.Error()
		w.Log.Warn("a repository cannot be read", "project", project.Name, "component", components[0].Name, "error", err)
	}
	scan.Done = scan.Requested
	return w.Store.SaveScan(ctx, scan)
}

// nextVersion suggests a line's next version: on main a new minor one, elsewhere a patch.
func nextVersion(project *config.Project, line *config.Line, history plan.History, tags []string) version.Version {
	if line.Name == config.MainLine {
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
	if highest := history.Highest(tags, line.Range.Contains); !highest.IsZero() {
		return highest.Next()
	}
	return line.Range.Start()
}

// Changes returns a line's stored change sets, in the form of a plan for its next version.
func (w *Watcher) Changes(ctx context.Context, project *config.Project, lineName string) (plan.Plan, error) {
	line, err := project.Line(lineName)
	if err != nil {
		return plan.Plan{}, err
	}
	history, err := w.Store.History(ctx, project.Name)
	if err != nil {
		return plan.Plan{}, err
	}
	scans, err := w.Store.Scans(ctx, project.Name)
	if err != nil {
		return plan.Plan{}, err
	}
	byRepo := map[string]store.Scan{}
	for _, scan := range scans {
		byRepo[scan.Repo] = scan
	}
	var observed []plan.Observed
	var inUse []string
	for _, component := range project.Components {
		c := stored(byRepo[component.Source.Key()], line, component)
		observed = append(observed, plan.Observed{Component: c, RepoKey: component.Source.Key()})
		if inUse = append(inUse, c.UnknownTags...); c.Baseline != nil {
			inUse = append(inUse, c.Baseline.Tag)
		}
	}
	next := nextVersion(project, line, history, inUse)
	for i := range observed {
		if observed[i].Action == plan.Publish {
			observed[i].Tag = next.String()
		}
	}
	return plan.Assemble(project.Name, line.Name, next, history, observed), nil
}

func stored(scan store.Scan, line *config.Line, component *config.Component) plan.Component {
	c := plan.Unreadable(describe(component, line), "it has not been scanned yet")
	if at := slices.IndexFunc(scan.Result[line.Name], func(c plan.Component) bool { return c.Name == component.Name }); at >= 0 {
		c = scan.Result[line.Name][at]
	}
	if c.SeenAt = scan.SeenAt; scan.Error != "" {
		return plan.Unreadable(c, scan.Error)
	}
	return c
}
