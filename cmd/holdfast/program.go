package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/holdfast-release/holdfast/internal/app"
	"github.com/holdfast-release/holdfast/internal/config"
)

// program is the flags that all commands share, and what is opened from them.
type program struct {
	stdout, stderr                   io.Writer
	configFile, dataDir, databaseURL string
	projectName, serverURL, output   string
	started                          bool

	// local is nil until open, and stays so with --server.
	local *app.App
}

func (h *program) storage() app.Storage {
	besideConfig := filepath.Join(filepath.Dir(h.configFile), ".holdfast")
	return app.Storage{DataDir: cmp.Or(h.dataDir, besideConfig), DatabaseURL: h.databaseURL}
}

// open opens the database for a command that does its own work.
func (h *program) open(ctx context.Context, c *config.Config) (err error) {
	options := app.Options{Storage: h.storage(), Log: slog.New(slog.DiscardHandler), Progress: h.progress}
	h.local, err = app.Open(ctx, c, options)
	return err
}

// openToServe opens the database and the job queue. Progress goes to the log.
func (h *program) openToServe(ctx context.Context, c *config.Config, log *slog.Logger) (err error) {
	progress := func(format string, args ...any) { log.Info(fmt.Sprintf(format, args...)) }
	h.local, err = app.Open(ctx, c, app.Options{Storage: h.storage(), Log: log, Progress: progress, Serving: true})
	return err
}

// announce posts what a command that works alone has caused. What cannot be posted stays queued.
func (h *program) announce(ctx context.Context) {
	if h.local == nil || ctx.Err() != nil {
		return
	}
	services := h.local.Services()
	// A command that knows no target must not drop what is meant for a server's.
	if len(services.Config.Notifications) == 0 {
		return
	}
	if err := services.Notify.Deliver(ctx); err != nil {
		h.progress("Warning: %v", err)
	}
}

func (h *program) close() {
	if h.local != nil {
		_ = h.local.Close() // Every write has been committed by now.
	}
}

func readWebhookSecret() string { return os.Getenv("HOLDFAST_WEBHOOK_SECRET") }
