package daemon

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/holdfast-release/holdfast/internal/config"
)

// reloadInterval is how often the file is read. Reading it also sees through the links of a mounted ConfigMap, which file events do not.
const reloadInterval = 500 * time.Millisecond

// reloader returns the step that takes up a changed configuration. A bad one is reported once, and the old stays in force.
func (d *Daemon) reloader() func(context.Context) error {
	tried, seen := d.Config.Load().Text, ""
	return func(ctx context.Context) error {
		file := d.Config.Load().File
		content, _ := os.ReadFile(file) // A file that cannot be read is refused below, as an empty one.
		// Half of a file can be valid, so it must first stay the same for one interval.
		if settled := seen == string(content); !settled || seen == tried {
			seen = string(content)
			return nil
		}
		tried = seen
		fresh, err := config.Parse(file, content)
		if d.ConfigRefused.Store(err != nil); err != nil {
			return fmt.Errorf("the old one stays in force: %w", err)
		}
		d.Config.Store(fresh)
		d.Log.Info("the configuration was reloaded")
		return d.Poll(ctx)
	}
}
