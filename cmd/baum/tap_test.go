//go:build servers

package main

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// What a worker writes to the bucket is told by the name of one of its fields.
const (
	aShare = "Statistics"
	aFit   = "History"
	aReply = "Mistakes"
)

// A tap is a worker that reaches the bucket through a proxy, which counts what it moves.
type tap struct {
	daemon
	fetched atomic.Int64 // bytes of arrays
	written atomic.Int64 // results of the kind that it looks for
}

// startTap starts a worker that hangs on writing its result of some kind and number, and so is surely at work when it
// is killed. The number 0 never comes.
func (c *cluster) startTap(t *testing.T, kind string, hangsAt int64, flags ...string) *tap {
	w := new(tap)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: c.s3})
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.Request.Method == http.MethodGet && strings.Contains(r.Request.URL.Path, "/arrays/") {
			w.fetched.Add(r.ContentLength)
		}
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A killed worker sends only a part.
		r.Body = io.NopCloser(bytes.NewReader(body))
		isResult := strings.Contains(r.URL.Path, "/calls/") && bytes.Contains(body, []byte(kind))
		if isResult && w.written.Add(1) >= hangsAt && hangsAt > 0 {
			<-r.Context().Done()
			return
		}
		proxy.ServeHTTP(out, r)
	}))
	t.Cleanup(server.Close)
	w.daemon = startWorker(t, c.executable, append(flags, "--bucket", bucketAt(server.URL))...)
	return w
}

// killAt kills the worker once it hangs on the result of some number.
func (w *tap) killAt(t *testing.T, number int64) {
	t.Helper()
	eventually(t, "the worker to hang", func() bool { return w.written.Load() >= number })
	w.kill()
}
