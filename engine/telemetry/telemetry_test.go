package telemetry

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"
)

// useCollector leaves no setting but those that point to a collector of the test's own. It counts the requests.
func useCollector(t *testing.T, answer *collector.ExportTraceServiceResponse) *atomic.Int32 {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "OTEL_") || name == "TRACEPARENT" {
			t.Setenv(name, "")
		}
	}
	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		encoded, _ := proto.Marshal(answer)
		w.Header().Set("Content-Type", "application/x-protobuf")
		_, _ = w.Write(encoded)
	}))
	t.Cleanup(server.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	t.Setenv("OTEL_METRICS_EXPORTER", "none")
	return requests
}

func traceOneSpan(t *testing.T, spans io.Writer) (*Session, error) {
	ctx, session := Start(t.Context(), "test", spans)
	_, span := otel.Tracer("test").Start(ctx, "train.m")
	span.End()
	return session, session.Stop(time.Minute)
}

func TestAnUnknownValueIsNamedAndIgnored(t *testing.T) {
	for _, c := range []struct {
		variable, value, ignored string
		requests                 int32
	}{
		{"OTEL_TRACES_EXPORTER", "logging", "logging", 1},
		{"OTEL_TRACES_EXPORTER", "console, OTLP", "console", 1},
		{"OTEL_TRACES_EXPORTER", "None", "", 0},
		{"OTEL_EXPORTER_OTLP_PROTOCOL", "http/json", "http/json", 1},
		{"OTEL_SDK_DISABLED", "yes", "yes", 1},
		{"OTEL_SDK_DISABLED", "TRUE", "", 0},
	} {
		t.Run(c.value, func(t *testing.T) {
			requests := useCollector(t, nil)
			t.Setenv(c.variable, c.value)
			session, err := traceOneSpan(t, nil)
			if err != nil || requests.Load() != c.requests {
				t.Errorf("%d requests, want %d (%v)", requests.Load(), c.requests, err)
			}
			if (session.Ignored == nil) != (c.ignored == "") || !strings.Contains(fmt.Sprint(session.Ignored), c.ignored) {
				t.Error(session.Ignored)
			}
		})
	}
}

func TestTheFileGetsTheSpansThatSamplingKeepsFromTheCollector(t *testing.T) {
	const parent = "00-1234567890abcdef1234567890abcdef-1234567890abcdef-0"
	for _, c := range []struct {
		parent, sampler string
		requests        int32
	}{{parent + "0", "", 0}, {parent + "1", "", 1}, {parent + "0", "always_on", 1}, {"", "parentbased_always_off", 0}} {
		requests := useCollector(t, nil)
		t.Setenv("TRACEPARENT", c.parent)
		t.Setenv("OTEL_TRACES_SAMPLER", c.sampler)
		var spans bytes.Buffer
		_, _ = traceOneSpan(t, &spans)
		if !strings.Contains(spans.String(), "train.m") || requests.Load() != c.requests {
			t.Errorf("%v: %d requests, and the file has %q", c, requests.Load(), &spans)
		}
	}
}

func TestRejectedSpansAreReported(t *testing.T) {
	useCollector(t, &collector.ExportTraceServiceResponse{PartialSuccess: &collector.ExportTracePartialSuccess{RejectedSpans: 1, ErrorMessage: "over the quota"}})
	if _, err := traceOneSpan(t, nil); err == nil || !strings.Contains(err.Error(), "over the quota") {
		t.Error(err)
	}
}
