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
	// cacheLife bounds how late a caller who asks nothing else learns of a new release, or of a revoked token.
	cacheLife = 250 * time.Millisecond
	maxCached = 1000
)

// responseCache repeats the matrix's responses for a moment, as fleets of CI jobs poll that one route.
// Any other request empties it, so a caller who has seen a release published never gets the matrix from before it.
type responseCache struct {
	mutex     sync.Mutex
	responses map[cacheKey]*cachedResponse
}

// cacheKey includes the credential, so a response goes only to someone who has just been given it.
type cacheKey struct{ uri, authorization, etag string }

type cachedResponse struct {
	at     time.Time
	status int
	header http.Header
	body   []byte
}

// copyingWriter keeps a copy of the body that it writes.
type copyingWriter struct {
	gin.ResponseWriter
	body bytes.Buffer
}

func (w *copyingWriter) Write(data []byte) (int, error) {
	w.body.Write(data)
	return w.ResponseWriter.Write(data)
}

func (r *responseCache) serve(c *gin.Context) {
	if c.FullPath() != matrixRoute {
		c.Next()
		r.empty()
		return
	}
	key := cacheKey{
		uri:           c.Request.RequestURI,
		authorization: c.GetHeader("Authorization"),
		etag:          c.GetHeader("If-None-Match"),
	}
	cached, keep := r.lookUp(key)
	if cached != nil && time.Since(cached.at) < cacheLife {
		maps.Copy(c.Writer.Header(), cached.header)
		c.Data(cached.status, "", cached.body)
		c.Abort()
		return
	}
	start := time.Now()
	writer := &copyingWriter{ResponseWriter: c.Writer}
	c.Writer = writer
	c.Next()
	c.Writer = writer.ResponseWriter
	// A call from within the process has no URI.
	if writer.Status() < http.StatusBadRequest && key.uri != "" {
		keep(&cachedResponse{at: start, status: writer.Status(), header: writer.Header().Clone(), body: writer.body.Bytes()})
	}
}

// lookUp returns a key's response or nil, and a function that stores another.
// If the cache is emptied before that is called, the response may be out of date, and is dropped.
func (r *responseCache) lookUp(key cacheKey) (_ *cachedResponse, keep func(*cachedResponse)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.responses == nil || len(r.responses) >= maxCached {
		r.responses = map[cacheKey]*cachedResponse{}
	}
	current := r.responses
	return current[key], func(response *cachedResponse) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		current[key] = response
	}
}

func (r *responseCache) empty() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.responses = nil
}
