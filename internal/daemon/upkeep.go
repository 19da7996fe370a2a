package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/holdfast-release/holdfast/internal/notify"
)

const (
	announceInterval = time.Second
	pruneInterval    = time.Hour
	// mirrorLife is far above any poll interval, so only the mirrors of repositories that left the configuration go.
	mirrorLife = 7 * 24 * time.Hour
)

func (d *Daemon) announce(ctx context.Context) error {
	return notify.Deliver(ctx, d.Store, d.Config.Load())
}

// verify skips a project that another replica has just checked.
func (d *Daemon) verify(ctx context.Context) (failures error) {
	for _, project := range d.Config.Load().Projects {
		last, err := d.Store.Verification(ctx, project.Name)
		if err == nil && (last.CheckedAt == nil || time.Since(*last.CheckedAt) > d.VerifyInterval/2) {
			_, err = d.Verify(ctx, project)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func (d *Daemon) prune(ctx context.Context) error {
	return errors.Join(d.Store.Prune(ctx), d.Mirrors.Prune(time.Now().Add(-mirrorLife)))
}
