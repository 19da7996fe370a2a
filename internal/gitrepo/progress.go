package gitrepo

import (
	"sync"
	"time"
)

const progressInterval = 10 * time.Second

// announce tells of a clone, and repeats that it goes on until done is called.
func (m Mirrors) announce(source Source) (done func()) {
	if m.Progress == nil {
		return func() {}
	}
	m.Progress("Cloning %s; later runs fetch only what is new.", source)
	var reporter sync.WaitGroup
	stop, start := make(chan struct{}), time.Now()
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
