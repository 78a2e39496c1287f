// Package telemetry owns the export of traces and metrics. It is off unless a file or the standard OTEL_ variables
// ask for it. No fault of it stops a run, as OpenTelemetry's specification demands.
package telemetry

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
)

// A Session is the telemetry of one process.
type Session struct {
	// Ignored says which settings have values that baum does not know.
	Ignored []error

	stops []func(context.Context) error

	mutex  sync.Mutex
	faults []error
}

// Start installs the providers, and takes the parent span from TRACEPARENT. Every span also goes to spans, unless that
// is nil.
func Start(ctx context.Context, version string, spans io.Writer) (context.Context, *Session) {
	s := new(Session)
	otel.SetErrorHandler(otel.ErrorHandlerFunc(s.note))
	traces, metrics := s.protocolFor("TRACES"), s.protocolFor("METRICS")
	if traces == "" && metrics == "" && spans == nil {
		return ctx, s
	}
	name := resource.WithAttributes(attribute.String("service.name", "baum"), attribute.String("service.version", version))
	service, err := resource.New(ctx, name, resource.WithFromEnv())
	s.note(err)
	if traces != "" || spans != nil {
		s.startTraces(ctx, service, traces, spans)
	}
	if metrics != "" {
		s.startMetrics(ctx, service, metrics)
	}
	return Continue(ctx, map[string]string{"traceparent": os.Getenv("TRACEPARENT"), "tracestate": os.Getenv("TRACESTATE")}), s
}

func (s *Session) startMetrics(ctx context.Context, service *resource.Resource, protocol string) {
	var exporter metric.Exporter
	var err error
	if protocol == grpc {
		exporter, err = otlpmetricgrpc.New(ctx)
	} else {
		exporter, err = otlpmetrichttp.New(ctx)
	}
	if err != nil {
		s.note(err)
		return
	}
	provider := metric.NewMeterProvider(metric.WithResource(service), metric.WithReader(metric.NewPeriodicReader(exporter)))
	otel.SetMeterProvider(provider)
	s.stops = append(s.stops, provider.Shutdown)
}

// note keeps the first few faults that differ, such as a collector's word that it rejected some spans.
func (s *Session) note(err error) {
	const most = 3
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err != nil && len(s.faults) < most {
		s.faults = appendNew(s.faults, err)
	}
}

func appendNew(list []error, err error) []error {
	if slices.ContainsFunc(list, func(old error) bool { return old.Error() == err.Error() }) {
		return list
	}
	return append(list, err)
}

// Stop sends what is left, within a time that a dead collector cannot stretch. It returns the session's faults.
func (s *Session) Stop(patience time.Duration) error {
	deadline, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var group sync.WaitGroup
	for _, stop := range s.stops {
		group.Go(func() { s.note(stop(deadline)) })
	}
	group.Wait()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return errors.Join(s.faults...)
}

// Carry writes down the present span, for another process to [Continue] from.
func Carry(ctx context.Context) map[string]string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier
}

// Continue makes a span of another process the parent of new ones.
func Continue(ctx context.Context, carried map[string]string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier(carried))
}
