package main

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/client"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/notify"
	"github.com/holdfast-release/holdfast/internal/registry"
	"github.com/holdfast-release/holdfast/internal/release"
	"github.com/holdfast-release/holdfast/internal/rollout"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/watch"
	"github.com/holdfast-release/holdfast/server"
)

// commandPatience is short, as someone is waiting and can run the command again.
const commandPatience = 5 * time.Second

// app is the flags that all commands share, and what is opened from them.
type app struct {
	stdout, stderr                   io.Writer
	configFile, dataDir, databaseURL string
	projectName, serverURL, output   string
	started                          bool

	// local is nil until open, and stays so with --server.
	local *server.Options
}

// open opens the database and wires the services to it.
func (a *app) open(ctx context.Context, c *config.Config, logger *slog.Logger) error {
	dataDir := a.dataFolder()
	db, err := store.Open(ctx, a.databaseURL, dataDir)
	if err != nil {
		return err
	}
	watcher := &watch.Watcher{Store: db, Mirrors: a.mirrorsIn(dataDir), Registry: registry.New(), Log: logger}
	a.local = &server.Options{
		Config: new(atomic.Pointer[config.Config]), ConfigRefused: new(atomic.Bool), Releases: &release.Service{Watcher: watcher, Patience: commandPatience},
		Rollouts:      &rollout.Service{Watcher: watcher},
		WebhookSecret: os.Getenv("HOLDFAST_WEBHOOK_SECRET"), Version: version, Log: logger,
	}
	a.local.Config.Store(c)
	return nil
}

func (a *app) dataFolder() string {
	return cmp.Or(a.dataDir, filepath.Join(filepath.Dir(a.configFile), ".holdfast"))
}

func (a *app) mirrorsIn(dataDir string) gitrepo.Mirrors {
	return gitrepo.Mirrors{Dir: filepath.Join(dataDir, "mirrors"), Progress: a.progress}
}

// announce posts what a command that works alone has caused. What cannot be posted stays queued.
func (a *app) announce(ctx context.Context) {
	// A command that knows no target must not drop what is meant for a server's.
	if a.local == nil || len(a.local.Config.Load().Notifications) == 0 || ctx.Err() != nil {
		return
	}
	if err := notify.Deliver(ctx, a.local.Releases.Store, a.local.Config.Load()); err != nil {
		a.progress("Warning: %v", err)
	}
}

func (a *app) close() {
	if a.local != nil {
		_ = a.local.Releases.Store.Close() // Every write has been committed by now.
	}
}

// localActor may do anything: whoever can open the database already can.
func localActor() access.Actor {
	actor := access.Actor{Name: "local", Role: access.Admin}
	if current, err := user.Current(); err == nil {
		actor.Name += ":" + current.Username
	}
	return actor
}

// connect returns the API: that of --server, or one in this process.
func (a *app) connect(ctx context.Context, needsConfig bool) (*client.Client, error) {
	if a.serverURL != "" {
		token := strings.TrimSpace(os.Getenv("HOLDFAST_TOKEN"))
		if token == "" {
			return nil, fault.Invalid.Errorf("--server needs a token in HOLDFAST_TOKEN: make one with \"holdfast token create\"")
		}
		return client.New(a.serverURL, token, nil)
	}
	c := new(config.Config)
	// Without a configuration, only a named database is safe from being made in the wrong place.
	if needsConfig || a.dataDir+a.databaseURL == "" {
		var err error
		if c, err = config.Load(a.configFile); err != nil {
			return nil, err
		}
	}
	if err := a.open(ctx, c, slog.New(slog.DiscardHandler)); err != nil {
		return nil, err
	}
	return client.New("http://holdfast", "", server.InProcess{Handler: server.New(*a.local), Actor: localActor()})
}

// projectAPI is the API under one project.
type projectAPI struct {
	*client.Client
	name string
	// config is nil with --server.
	config *config.Project
}

func (api projectAPI) path(elements ...string) string {
	return client.Path(append([]string{"projects", api.name}, elements...)...)
}

func (a *app) project(ctx context.Context) (projectAPI, error) {
	api, err := a.connect(ctx, true)
	if err != nil {
		return projectAPI{}, err
	}
	projects, err := client.List[server.Project](ctx, api, "/projects", 0)
	if err != nil {
		return projectAPI{}, err
	}
	var names []string
	for _, project := range projects {
		names = append(names, project.Name)
	}
	p := projectAPI{Client: api, name: a.projectName}
	if p.name == "" && len(names) == 1 {
		p.name = names[0]
	}
	if !slices.Contains(names, p.name) {
		return projectAPI{}, fault.Invalid.Errorf("--project must name one of %s", strings.Join(names, ", "))
	}
	if a.local != nil {
		p.config, err = a.local.Config.Load().Project(p.name)
	}
	return p, err
}

// inProject adapts a command that works on one project.
func (a *app) inProject(run func(*cobra.Command, projectAPI, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		api, err := a.project(command.Context())
		if err != nil {
			return err
		}
		return run(command, api, args)
	}
}

// connected adapts a command that needs the database but no project.
func (a *app) connected(run func(*cobra.Command, *client.Client, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		api, err := a.connect(command.Context(), false)
		if err != nil {
			return err
		}
		return run(command, api, args)
	}
}
