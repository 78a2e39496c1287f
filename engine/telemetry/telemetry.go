// Package telemetry owns the export of traces and metrics. It is off unless a file or the standard OTEL_ variables
// ask for it.
package telemetry

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
	"golang.org/x/sync/errgroup"
)

// Start installs the providers, and takes the parent span from TRACEPARENT. stop sends what is left, within a
// deadline that a dead collector cannot stretch.
func Start(ctx context.Context, version, traceFile string) (_ context.Context, stop func(patience time.Duration) error, err error) {
	var stops []func(context.Context) error
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(error) {})) // stop reports once.
	stop = func(patience time.Duration) error {
		deadline, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		var group errgroup.Group
		for _, one := range stops {
			group.Go(func() error { return one(deadline) })
		}
		return group.Wait()
	}
	traces, tracesErr := protocolFor("TRACES")
	metrics, metricsErr := protocolFor("METRICS")
	if err := cmp.Or(tracesErr, metricsErr); err != nil || traces+metrics+traceFile == "" {
		return ctx, stop, err
	}
	service, _ := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "baum"), attribute.String("service.version", version)), resource.WithFromEnv())
	if traces+traceFile != "" {
		stopTraces, err := startTraces(ctx, service, traces, traceFile)
		if err != nil {
			return ctx, stop, err
		}
		stops = append(stops, stopTraces)
	}
	if metrics != "" {
		var exporter metric.Exporter
		if metrics == grpc {
			exporter, err = otlpmetricgrpc.New(ctx)
		} else {
			exporter, err = otlpmetrichttp.New(ctx)
		}
		if err != nil {
			return ctx, stop, err
		}
		provider := metric.NewMeterProvider(metric.WithResource(service), metric.WithReader(metric.NewPeriodicReader(exporter)))
		otel.SetMeterProvider(provider)
		stops = append(stops, provider.Shutdown)
	}
	return Continue(ctx, map[string]string{"traceparent": os.Getenv("TRACEPARENT"), "tracestate": os.Getenv("TRACESTATE")}), stop, nil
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

const grpc = "grpc"

// protocolFor says how a signal is to be sent, or "" if it is not.
func protocolFor(signal string) (string, error) {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	exporter, protocol := os.Getenv("OTEL_"+signal+"_EXPORTER"), cmp.Or(setting("PROTOCOL"), "http/protobuf")
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter+setting("ENDPOINT") == "":
		return "", nil
	case exporter != "" && exporter != "otlp":
		return "", fmt.Errorf("OTEL_%s_EXPORTER must be otlp or none, not %q; --trace FILE writes spans to a file", signal, exporter)
	case protocol != grpc && protocol != "http/protobuf":
		return "", fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL must be grpc or http/protobuf, not %q", protocol)
	}
	return protocol, nil
}

func startTraces(ctx context.Context, service *resource.Resource, protocol, path string) (stop func(context.Context) error, err error) {
	options, closeFile := []trace.TracerProviderOption{trace.WithResource(service)}, func() error { return nil }
	var exporter trace.SpanExporter
	if path != "" {
		file, err := os.Create(path)
		if err != nil {
			return nil, err
		}
		buffered := bufio.NewWriter(file)
		closeFile = func() error { return errors.Join(buffered.Flush(), file.Close()) }
		if exporter, err = stdouttrace.New(stdouttrace.WithWriter(buffered)); err != nil {
			return nil, err
		}
		options = append(options, trace.WithSyncer(exporter))
	}
	if protocol == grpc {
		exporter, err = otlptracegrpc.New(ctx)
	} else if protocol != "" {
		exporter, err = otlptracehttp.New(ctx)
	}
	if err != nil {
		return nil, err
	}
	if protocol != "" {
		options = append(options, trace.WithBatcher(exporter, trace.WithMaxQueueSize(1<<17))) // A sweep ends spans faster than they are sent.
	}
	provider := trace.NewTracerProvider(options...)
	otel.SetTracerProvider(provider)
	return func(ctx context.Context) error { return errors.Join(provider.Shutdown(ctx), closeFile()) }, nil
}
