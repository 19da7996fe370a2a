package gitrepo

import (
	"sync"
	"time"
)

const progressInterval = 10 * time.Second

// reportProgress says that a clone has started, and at intervals that it is still running, until done is called.
func (m Mirrors) reportProgress(source Source) (done func()) {
	if m.Progress == nil {
		return func() {}
	}
	m.Progress("Cloning %s; later runs fetch only what is new.", source)
	var reporter sync.WaitGroup
	stop := make(chan struct{})
	start := time.Now()
	reporter.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(progressInterval):
				m.Progress("Still cloning %s, after %s.", source, time.Since(start).Round(time.Second))
			}
		}
	})
	return func() {
		close(stop)
		reporter.Wait()
	}
}
