package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/stages/command/exchange"
	"github.com/baum-pipelines/baum/stages/export"
	"github.com/baum-pipelines/baum/stages/predict"
)

// A job is one request to predict.
type job struct {
	model   *predict.Model
	reader  exchange.Reader
	request predict.Request
	format  string
	body    []byte
}

func (s *server) predict(w http.ResponseWriter, r *http.Request) (err error) {
	current := s.current.Load()
	j := &job{model: current.Model, reader: current.reader}
	j.request = predict.Request{Strict: true, Warn: warnIn(w.Header())}
	if j.body, err = s.readBody(w, r); err != nil {
		return err
	}
	if err := j.readQuery(r.URL.RawQuery); err != nil {
		return err
	}
	if j.format, err = formatOf(r.Header.Get("Content-Type"), j.body); err != nil {
		return err
	}
	out := &export.Stream{To: w}
	if out.Format, err = accepted(strings.Join(r.Header.Values("Accept"), ","), j.format); err != nil {
		return err
	}
	table, err := s.work(r.Context(), j)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", mediaTypes[out.Format])
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.timeout)) // If the connection is gone, writing fails too.
	if cmp.Or(out.Write(r.Context(), table), out.Close()) != nil {
		panic(http.ErrAbortHandler) // Half an answer must not pass for a whole one.
	}
	return nil
}

func warnIn(header http.Header) func(string) {
	const most = 10
	var mutex sync.Mutex
	return func(message string) {
		mutex.Lock()
		defer mutex.Unlock()
		if len(header.Values("Baum-Warning")) < most {
			header.Add("Baum-Warning", fmt.Sprintf("%+.500q", message))
		}
	}
}

func (s *server) readBody(w http.ResponseWriter, r *http.Request) (body []byte, err error) {
	if r.ContentLength <= s.mostBody {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, s.mostBody))
	}
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge, r.ContentLength > s.mostBody:
		return nil, refuse(http.StatusRequestEntityTooLarge, "the request is larger than the limit of %d bytes; send fewer rows, or raise --max-body", s.mostBody)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, refuse(http.StatusRequestTimeout, "the request did not arrive within the limit of %v", s.timeout)
	case r.Header.Get("Content-Encoding") != "":
		return nil, refuse(http.StatusUnsupportedMediaType, "the request must have no Content-Encoding")
	}
	return body, err
}

func (j *job) readQuery(text string) error {
	query, err := url.ParseQuery(text)
	if err != nil {
		return fmt.Errorf("the query cannot be read: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch value := query.Get(name); name {
		case "task":
			j.request.Task = predict.Task(value)
		case "per":
			j.request.Per = value
		case "class":
			j.request.Class = value
		case "sequence":
			j.reader.Sequence = value
		case "order":
			j.reader.Order = value
		case "steps":
			j.request.Steps, err = strconv.Atoi(value)
			if err != nil || j.request.Steps < 1 {
				return fmt.Errorf("steps must be a whole number from 1 on, not %q", value)
			}
		default:
			return fmt.Errorf("the query takes task, per, class, steps, sequence and order, not %q", name)
		}
	}
	return cmp.Or(j.reader.Validate(), j.model.Check(j.request))
}

// work does a job within the time limit. Large ones take turns, which bounds memory and keeps small ones quick.
func (s *server) work(ctx context.Context, j *job) (table predict.Table, err error) {
	const small = 1 << 14
	ctx, stop := context.WithTimeout(ctx, s.timeout)
	defer stop()
	if len(j.body) > small || j.request.Steps > 1 {
		select {
		case s.turns <- struct{}{}:
			defer func() { <-s.turns }()
		case <-ctx.Done():
		}
	}
	if err = ctx.Err(); err == nil {
		table, err = j.do(ctx)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, refuse(http.StatusServiceUnavailable, "the work took longer than the limit of %v; send fewer rows, or raise --timeout", s.timeout)
	}
	return table, err
}

func (j *job) do(ctx context.Context) (predict.Table, error) {
	const mostForecasts = 1 << 20
	set, err := j.reader.Whole(ctx, &plugins.Run{Observer: j.request.Observer()}, j.format, j.body)
	if err != nil {
		return nil, err
	}
	if j.request.Steps > mostForecasts/set.Sequences() {
		return nil, fmt.Errorf("steps times the %d sequences must be at most %d", set.Sequences(), mostForecasts)
	}
	return j.model.PredictSet(ctx, j.request, set)
}
