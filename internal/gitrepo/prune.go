package gitrepo

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Prune deletes the mirrors that have not been used since a time. Each use touches a mirror's lock file.
func (m Mirrors) Prune(since time.Time) (err error) {
	locks, _ := filepath.Glob(filepath.Join(m.Dir, "*.git.lock"))
	for _, name := range locks {
		if info, err := os.Stat(name); err != nil || info.ModTime().After(since) {
			continue
		}
		lock := flock.New(name)
		locked, _ := lock.TryLock()
		if !locked {
			continue
		}
		// The empty lock file stays, as another process may be about to lock it.
		dir := strings.TrimSuffix(name, ".lock")
		err = errors.Join(err, os.RemoveAll(dir))
		err = errors.Join(err, os.RemoveAll(dir+".new"))
		err = errors.Join(err, lock.Close())
	}
	return err
}
