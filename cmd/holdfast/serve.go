package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/daemon"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/server"
	"github.com/holdfast-release/holdfast/server/dashboard"
)

const (
	defaultListen = "127.0.0.1:8080"
	// servicePatience outlasts a registry's rate-limit window or a short outage.
	servicePatience = 15 * time.Minute
	shutdownGrace   = 10 * time.Second
)

func (a *app) serveCommand() *cobra.Command {
	var address string
	var background daemon.Daemon
	var level slog.Level
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the service: the watch, the webhook and the REST API",
		Args:  takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			c, err := config.Load(a.configFile)
			if err != nil {
				return err
			}
			listener, err := listen(command.Context(), address)
			if err != nil {
				return err
			}
			logger := slog.New(slog.NewJSONHandler(a.stderr, &slog.HandlerOptions{Level: level}))
			if err := a.open(command.Context(), c, logger); err != nil {
				return err
			}
			if a.local.WebhookSecret == "" {
				logger.Warn("HOLDFAST_WEBHOOK_SECRET is not set, so webhooks are refused and only polling finds changes")
			}
			if err := a.inviteAdmin(command.Context(), cmp.Or(c.URL, "http://"+listener.Addr().String())); err != nil {
				return err
			}
			return a.serve(command.Context(), listener, &background)
		},
	}
	command.Flags().StringVar(&address, "listen", defaultListen, "the `address` to listen on")
	command.Flags().DurationVar(&background.PollInterval, "poll-interval", time.Minute, "how often to look at every repository; 0 looks only at the start")
	command.Flags().DurationVar(&background.VerifyInterval, "verify-interval", time.Hour, "how often to check that what was published is still there")
	command.Flags().TextVar(&level, "log-level", slog.LevelInfo, "debug, info, warn or error")
	return command
}

// inviteAdmin prints a link until someone has signed in. It goes to standard output, which is not the log.
func (a *app) inviteAdmin(ctx context.Context, url string) error {
	db := a.local.Releases.Store
	if used, err := db.AnyoneSignedIn(ctx); used || err != nil {
		return err
	}
	secret, err := db.CreateSession(ctx, store.Link, access.Actor{Name: "link:admin", Role: access.Admin}, time.Hour, "at the first start")
	if err != nil {
		return err
	}
	return write(a.stdout, func(p *page) {
		p.line("Sign in as an admin with this link, which works once, within an hour:\n%s", url+dashboard.LinkPath+secret)
	})
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, fault.Invalid.Errorf("--listen takes HOST:PORT, such as %s, not %q", defaultListen, address)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another address with --listen", err)
	}
	return listener, nil
}

// serve runs until ctx ends, then lets requests and steps finish.
func (a *app) serve(ctx context.Context, listener net.Listener, background *daemon.Daemon) error {
	a.local.Releases.Patience = servicePatience
	// The standard error is a log of JSON from here on.
	a.local.Releases.Mirrors.Progress = func(format string, args ...any) { a.local.Log.Info(fmt.Sprintf(format, args...)) }
	background.Service, background.Config, background.ConfigRefused = a.local.Releases, a.local.Config, a.local.ConfigRefused
	if err := background.Connect(ctx); err != nil {
		return err
	}
	front := &http.Server{
		Handler: server.New(*a.local), ErrorLog: slog.NewLogLogger(a.local.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return background.Run(ctx) })
	group.Go(func() error {
		a.local.Log.Info("listening", "url", "http://"+listener.Addr().String(), "version", version)
		if err := front.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		a.local.Log.Info("stopping")
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		if front.Shutdown(ctx) != nil {
			return front.Close()
		}
		return nil
	})
	return group.Wait()
}
