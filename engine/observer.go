package engine

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/plugins/contract"
)

// A Listener follows a run, on many goroutines.
type Listener interface {
	Started(*Stage)
	Progressed(*Stage, contract.Progress)
	Finished(*Stage)
}

type deaf struct{}

func (deaf) Started(*Stage)                       {}
func (deaf) Progressed(*Stage, contract.Progress) {}
func (deaf) Finished(*Stage)                      {}

const instrumentation = "github.com/baum-pipelines/baum/engine"

var (
	tracer = otel.Tracer(instrumentation)
	meter  = otel.Meter(instrumentation)

	stageCount, _     = meter.Int64Counter("baum.stages", metric.WithDescription("Stages, by kind and status."))
	stageSeconds, _   = meter.Float64Histogram("baum.stage.duration", metric.WithUnit("s"))
	iterationCount, _ = meter.Int64Counter("baum.em.iterations")
	objectiveGauge, _ = meter.Float64Gauge("baum.em.objective", metric.WithDescription("EM's latest objective, for each row."))
)

// An observer takes what a running stage says to the trace, the cache and the listener. Spans get no message from
// it, since messages may quote the data.
type observer struct {
	*execution
	ctx         context.Context
	span        trace.Span
	began       time.Time
	checkpoints *cache.Progress

	mutex    sync.Mutex
	warnings []string
	ascents  map[int]*ascent
}

// An ascent is the span of one class's and restart's EM.
type ascent struct {
	span       trace.Span
	objectives []float64
}

func (e *execution) observe(ctx context.Context) *observer {
	o := &observer{execution: e, began: time.Now(), ascents: map[int]*ascent{}}
	o.ctx, o.span = tracer.Start(ctx, e.Address, trace.WithAttributes(attribute.String("baum.kind", e.Block.Kind), attribute.String("baum.type", e.Block.Type)))
	return o
}

func (o *observer) finish() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for _, a := range o.ascents {
		a.end()
	}
	o.span.SetAttributes(attribute.String("baum.status", o.Status), attribute.Bool("baum.cache.hit", o.Status == Cached),
		attribute.String("baum.digest", o.Digest), attribute.Int("baum.warnings", len(o.warnings)))
	if o.Status == Failed {
		o.span.SetStatus(codes.Error, "the stage failed")
	}
	o.span.End()
	labels := metric.WithAttributes(attribute.String("baum.kind", o.Block.Kind), attribute.String("baum.status", o.Status))
	stageCount.Add(o.ctx, 1, labels)
	stageSeconds.Record(o.ctx, time.Since(o.began).Seconds(), labels)
}

func (o *observer) Warn(message string) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.warnings = append(o.warnings, message)
}

func (o *observer) Progress(p contract.Progress) {
	o.w.Listener.Progressed(o.Stage, p)
	if iterationCount.Enabled(o.ctx) && !p.Searching {
		labels := metric.WithAttributes(attribute.String("baum.block", o.Block.Address))
		iterationCount.Add(o.ctx, int64(min(1, p.Iteration)), labels)
		objectiveGauge.Record(o.ctx, p.Objective, labels)
	}
	if !o.span.IsRecording() {
		return
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	a := o.ascents[p.Task]
	if a == nil {
		a = new(ascent)
		name := "em"
		if p.Searching {
			name = "search"
		}
		_, a.span = tracer.Start(o.ctx, name, trace.WithAttributes(attribute.Int("baum.em.task", p.Task)))
		o.ascents[p.Task] = a
	}
	// A span keeps 128 events, so they thin out. The attribute has every iteration.
	a.objectives = append(a.objectives, p.Objective)
	if p.Done || p.Iteration < 32 || p.Iteration%(1+p.Limit/64) == 0 {
		a.span.AddEvent("iteration", trace.WithAttributes(attribute.Int("baum.em.iteration", p.Iteration), attribute.Float64("baum.em.objective", p.Objective)))
	}
	a.span.SetAttributes(attribute.Int("baum.em.iterations", p.Iteration))
	if p.Done {
		a.end()
		delete(o.ascents, p.Task)
	}
}

func (a *ascent) end() {
	a.span.SetAttributes(attribute.Float64Slice("baum.em.objectives", a.objectives))
	a.span.End()
}

func (o *observer) Save(name string, tree any) { o.checkpoints.Save(o.ctx, name, tree) }

func (o *observer) Load(name string) any {
	if o.w.Locked {
		return nil
	}
	tree := o.checkpoints.Load(o.ctx, name)
	if tree != nil {
		o.span.SetAttributes(attribute.Bool("baum.resumed", true))
	}
	return tree
}
