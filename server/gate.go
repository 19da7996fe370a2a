package server

import (
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
)

const (
	maxFailures   = 30
	failureWindow = time.Minute
	// maxCallers bounds the gate's memory.
	maxCallers = 100_000
)

// gate counts failed sign-ins for each address, in windows of a minute.
type gate struct {
	mutex    sync.Mutex
	since    time.Time
	failures map[string]int
}

var errTooManyFailures = errors.New("too many failed sign-ins from this address: wait a minute")

// fail counts a failure, and returns an error past the limit. A good credential is never
// refused: behind a proxy all callers share an address, and one broken job would lock out the rest.
func (g *gate) fail(c *gin.Context) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if time.Since(g.since) > failureWindow || len(g.failures) >= maxCallers {
		g.since, g.failures = time.Now(), map[string]int{}
	}
	if g.failures[c.RemoteIP()]++; g.failures[c.RemoteIP()] <= maxFailures {
		return nil
	}
	c.Header("Retry-After", strconv.Itoa(int((failureWindow-time.Since(g.since)).Seconds())+1))
	return errTooManyFailures
}
