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
	// maxCallers bounds the limiter's memory.
	maxCallers = 100_000
)

// signInLimiter counts failed sign-ins for each address, in windows of a minute.
type signInLimiter struct {
	mutex    sync.Mutex
	since    time.Time
	failures map[string]int
}

var errTooManyFailures = errors.New("too many failed sign-ins from this address: wait a minute")

// countFailure returns an error past the limit. A good credential is never refused:
// behind a proxy all callers share an address, and one broken job would lock out the rest.
func (l *signInLimiter) countFailure(c *gin.Context) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if time.Since(l.since) > failureWindow || len(l.failures) >= maxCallers {
		l.since = time.Now()
		l.failures = map[string]int{}
	}
	l.failures[c.RemoteIP()]++
	if l.failures[c.RemoteIP()] <= maxFailures {
		return nil
	}
	left := failureWindow - time.Since(l.since)
	c.Header("Retry-After", strconv.Itoa(int(left.Seconds())+1))
	return errTooManyFailures
}
