package server

import (
	"bytes"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
)

const (
	matrixRoute = "/api/v1/projects/:project/matrix"
	// recentLife bounds how late a caller who asks nothing else learns of a new release, or of a revoked token.
	recentLife = 250 * time.Millisecond
	maxRecent  = 1000
)

// recent repeats the matrix's answers for a moment, as fleets of CI jobs poll that one route. Any other
// request empties it, so a caller who has seen a release published never gets the matrix from before it.
type recent struct {
	mutex   sync.Mutex
	answers map[question]*answer
}

// question includes the credential, so an answer goes only to someone who has just been given it.
type question struct{ uri, authorization, etag string }

type answer struct {
	gin.ResponseWriter
	at     time.Time
	status int
	header http.Header
	body   bytes.Buffer
}

func (a *answer) Write(data []byte) (int, error) {
	a.body.Write(data)
	return a.ResponseWriter.Write(data)
}

func (r *recent) serve(c *gin.Context) {
	if c.FullPath() != matrixRoute {
		c.Next()
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.answers = nil
		return
	}
	q := question{uri: c.Request.RequestURI, authorization: c.GetHeader("Authorization"), etag: c.GetHeader("If-None-Match")}
	r.mutex.Lock()
	if r.answers == nil || len(r.answers) >= maxRecent {
		r.answers = map[question]*answer{}
	}
	// An answer goes into the map that was current when it was asked for, so one that is overtaken is dropped.
	answers, known := r.answers, r.answers[q]
	r.mutex.Unlock()
	if known != nil && time.Since(known.at) < recentLife {
		maps.Copy(c.Writer.Header(), known.header)
		c.Data(known.status, "", known.body.Bytes())
		c.Abort()
		return
	}
	fresh := &answer{ResponseWriter: c.Writer, at: time.Now()}
	c.Writer = fresh
	c.Next()
	c.Writer = fresh.ResponseWriter
	fresh.status, fresh.header, fresh.ResponseWriter = c.Writer.Status(), c.Writer.Header().Clone(), nil
	// A call from within the process has no URI.
	if fresh.status < http.StatusBadRequest && q.uri != "" {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		answers[q] = fresh
	}
}
