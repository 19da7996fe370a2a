package main

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/daemon"
	"github.com/holdfast-release/holdfast/internal/demo"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/server/dashboard"
)

const demoPollInterval = 2 * time.Second

func (a *app) demoCommand() *cobra.Command {
	var address string
	command := &cobra.Command{
		Use:   "demo",
		Short: "Serve a working sample organisation, offline",
		Long:  "Make sample repositories and a registry, release them a few times, and serve the result. All of it is deleted at the end.",
		Args:  takes(),
		RunE:  func(command *cobra.Command, _ []string) error { return a.demo(command.Context(), address) },
	}
	command.Flags().StringVar(&address, "listen", defaultListen, "the `address` to listen on")
	return command
}

func (a *app) demo(ctx context.Context, address string) error {
	listener, err := listen(ctx, address)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "holdfast-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	world, err := demo.NewWorld(ctx, dir)
	if err != nil {
		return err
	}
	defer world.Close()
	// The demo must never touch a real database that the environment names.
	a.configFile, a.dataDir, a.databaseURL = world.ConfigFile, filepath.Join(dir, ".holdfast"), ""
	c, err := config.Load(a.configFile)
	if err != nil {
		return err
	}
	if err := a.open(ctx, c, slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))); err != nil {
		return err
	}
	story, err := world.Play(ctx, a.local.Releases, c.Projects[0])
	if err != nil {
		return err
	}
	token, err := a.local.Releases.Store.CreateToken(ctx, localActor(), "demo", access.Admin)
	if err != nil {
		return err
	}
	link, err := a.local.Releases.Store.CreateSession(ctx, store.ReusableLink, access.Actor{Name: "demo", Role: access.Admin}, 30*24*time.Hour, "for the demo")
	if err != nil {
		return err
	}
	a.local.Push = world.Push
	if err := write(a.stdout, func(p *page) { p.story(story, "http://"+listener.Addr().String(), link, token, dir) }); err != nil {
		return err
	}
	return a.serve(ctx, listener, &daemon.Daemon{PollInterval: demoPollInterval, VerifyInterval: time.Minute})
}

func (p *page) story(story demo.Story, url, link, token, dir string) {
	p.line("A sample product of four repositories, shaped like ModelMesh, and a registry with real images.")
	for _, chapter := range story.Chapters {
		p.line("\n== %s %s: %s", chapter.Project, chapter.Version, chapter.Title)
		p.components(chapter.Components)
	}
	p.line("\n== Waiting for the next release")
	p.plan(story.Waiting)
	p.line("\nOpen the dashboard; this link signs you in:\n\n  %s", url+dashboard.LinkPath+link)
	p.line("\nOr, in another terminal:\n")
	p.line("  export HOLDFAST_SERVER=%s HOLDFAST_TOKEN=%s", url, token)
	for _, arguments := range []string{"changes", "release " + story.Waiting.Version + " --yes", "matrix -o modelmesh"} {
		p.line("  %s %s", os.Args[0], arguments)
	}
	p.line(`  curl -H "Authorization: Bearer $HOLDFAST_TOKEN" $HOLDFAST_SERVER/api/v1/projects/%s/matrix`, story.Waiting.Project)
	p.line("\nThe repositories and holdfast.yaml are in %s. Ctrl-C stops the demo and deletes them.", dir)
}
