// Package serve owns the command baum serve, which answers for a model file over HTTP.
package serve

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/stages/command/exchange"
	"github.com/baum-pipelines/baum/stages/predict"
)

// Command is baum serve.
func Command(registry plugins.Registry) *cobra.Command {
	s := &server{registry: registry}
	var address, mostBody string
	c := &cobra.Command{
		Use: "serve MODEL", Short: "Answer for a model file over HTTP", Args: cobra.ExactArgs(1),
		Long: "POST /predict takes and gives CSV, JSON lines or an Arrow stream, by Content-Type and Accept. Its query takes\n" +
			"task, per, class, steps, sequence and order, as baum predict does. GET /model describes the model, and\n" +
			"GET /healthz answers while the server runs. SIGHUP reloads the file, and SIGTERM lets open requests finish.",
		Example:     "  baum serve species.model &\n  curl --data-binary @new.csv -H 'Content-Type: text/csv' http://127.0.0.1:8080/predict",
		Annotations: map[string]string{contract.Traced: ""},
		RunE: func(c *cobra.Command, paths []string) error {
			size, err := humanize.ParseBytes(mostBody)
			if err != nil || size == 0 || size > 1<<40 {
				return fmt.Errorf("--max-body must be a size such as 16MiB, not %q", mostBody)
			}
			if s.timeout <= 0 {
				return errors.New("--timeout must be more than 0")
			}
			s.path, s.mostBody, s.log = paths[0], int64(size), log.New(c.ErrOrStderr(), "", 0)
			return s.run(c.Context(), address)
		},
	}
	c.Flags().StringVar(&address, "listen", "127.0.0.1:8080", "the `address` to listen on; with no host, that is 127.0.0.1")
	c.Flags().StringVar(&mostBody, "max-body", "16MiB", "the `size` of the largest request")
	c.Flags().DurationVar(&s.timeout, "timeout", 30*time.Second, "the `time` for each of sending a request, working on it, and taking the answer")
	return c
}

type server struct {
	registry plugins.Registry
	path     string
	mostBody int64
	timeout  time.Duration
	log      *log.Logger

	current atomic.Pointer[loaded]
	turns   chan struct{} // of large requests
}

// loaded is the model file as it was at one time. A request keeps the one that it started with.
type loaded struct {
	*predict.Model
	reader exchange.Reader
}

func (s *server) load() error {
	m, err := predict.LoadWith(s.registry, s.path)
	if err != nil {
		return err
	}
	reader, err := exchange.NewReader(m, "the request", nil)
	if err == nil {
		s.current.Store(&loaded{m, reader})
	}
	return err
}

func (s *server) reload() {
	if err := s.load(); err != nil {
		s.log.Printf("The earlier model stays: %v", err)
		return
	}
	s.log.Printf("Reloaded %s.", s.path)
}

// run serves until the context ends, and then until the open requests have.
func (s *server) run(ctx context.Context, address string) error {
	const mostHeaderTime, mostHeader, mostIdleTime = 5 * time.Second, 1 << 16, 2 * time.Minute
	if err := s.load(); err != nil {
		return err
	}
	// The heap is so small that it would be collected every few hundred requests. Room that is never touched makes that rarer.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	if host, port, err := net.SplitHostPort(address); err == nil && host == "" {
		address = net.JoinHostPort("127.0.0.1", port)
	} else if err != nil {
		return fmt.Errorf("--listen must be a host and a port, such as 127.0.0.1:8080, not %q", address)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	s.turns = make(chan struct{}, runtime.GOMAXPROCS(0))
	web := &http.Server{
		Handler: s.routes(), ErrorLog: s.log, MaxHeaderBytes: mostHeader, IdleTimeout: mostIdleTime,
		ReadHeaderTimeout: min(mostHeaderTime, s.timeout), ReadTimeout: s.timeout, WriteTimeout: 3 * s.timeout,
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	s.log.Printf("Serving %s on http://%s", s.path, listener.Addr())
	for {
		select {
		case <-hangups:
			s.reload()
		case err := <-failed:
			return err
		case <-ctx.Done():
			s.log.Print("Finishing the open requests.")
			return web.Shutdown(context.WithoutCancel(ctx)) // The server's own limits end each in time.
		}
	}
}
