package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/holdfast-release/holdfast/internal/app"
)

// reloadInterval is how often the file is read.
// Reading it also sees through the links of a mounted ConfigMap, which file events do not.
const reloadInterval = 500 * time.Millisecond

// fileChanges tells when a file has new text that is worth trying.
type fileChanges struct {
	// tried is the last text that was tried, and seen that of the last reading.
	tried, seen string
}

// isNew takes a reading. Half of a file can be valid, so new text must first stay the same for two readings.
func (f *fileChanges) isNew(text string) bool {
	isStable := text == f.seen
	f.seen = text
	if !isStable || text == f.tried {
		return false
	}
	f.tried = text
	return true
}

// reloader returns the chore that takes up a changed configuration. A bad one is reported once.
func (d *Daemon) reloader() func(context.Context, *app.Services) error {
	changes := fileChanges{tried: d.App.Services().Config.Text}
	return func(ctx context.Context, s *app.Services) error {
		content, _ := os.ReadFile(s.Config.File) // A file that cannot be read is refused below, as an empty one.
		if !changes.isNew(string(content)) {
			return nil
		}
		if err := d.App.Reload(content); err != nil {
			return fmt.Errorf("the old one stays in force: %w", err)
		}
		d.App.Log.Info("the configuration was reloaded")
		s = d.App.Services()
		// The look at the environments also lets a rollout follow one that was renamed.
		return errors.Join(s.Releases.FreezeOld(ctx), s.Watch.Poll(ctx), s.Rollouts.Poll(ctx))
	}
}
