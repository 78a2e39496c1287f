package telemetry

import (
	"context"
	"io"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
)

func (s *Session) startTraces(ctx context.Context, service *resource.Resource, protocol string, spans io.Writer) {
	options := []trace.TracerProviderOption{trace.WithResource(service)}
	if spans != nil {
		exporter, _ := stdouttrace.New(stdouttrace.WithWriter(spans)) // Only its own metrics can fail.
		options = append(options, trace.WithSampler(trace.AlwaysRecord(sampler())), trace.WithSpanProcessor(everySpan{exporter}))
	}
	if protocol != "" {
		exporter, err := newExporter(ctx, protocol)
		s.note(err)
		if err == nil {
			options = append(options, trace.WithBatcher(exporter, trace.WithMaxQueueSize(1<<17))) // A sweep ends spans faster than they are sent.
		}
	}
	provider := trace.NewTracerProvider(options...)
	otel.SetTracerProvider(provider)
	s.stops = append(s.stops, provider.Shutdown)
}

func newExporter(ctx context.Context, protocol string) (trace.SpanExporter, error) {
	if protocol == grpc {
		return otlptracegrpc.New(ctx)
	}
	return otlptracehttp.New(ctx)
}

// everySpan exports the spans that sampling keeps from the collector too.
type everySpan struct{ *stdouttrace.Exporter }

func (everySpan) OnStart(context.Context, trace.ReadWriteSpan) {}
func (everySpan) ForceFlush(context.Context) error             { return nil }

func (e everySpan) OnEnd(span trace.ReadOnlySpan) {
	if err := e.ExportSpans(context.Background(), []trace.ReadOnlySpan{span}); err != nil {
		otel.Handle(err)
	}
}
