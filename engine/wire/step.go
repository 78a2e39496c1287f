package wire

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// A Portion is some chunks of an E-step, with all that another process needs but the parameters. It holds only the
// rows of those chunks, with each span as a sequence.
type Portion struct {
	Task   task
	Spans  []int // in each chunk
	PerRow bool
}

// A Packer packs portions one after another. Each is gathered in the same room, so packing a whole step takes no more
// than its largest portion does.
type Packer struct {
	Arrays Arrays

	rows, labels                room[int32]
	values, covariates, weights room[float64]
}

// Pack packs a step's chunks from first to end.
func (p *Packer) Pack(step *em.Step, first, end int) (portion Portion, err error) {
	var spans []tiling.Span
	for _, chunk := range step.Chunks[first:end] {
		spans = append(spans, chunk.Spans...)
		portion.Spans = append(portion.Spans, len(chunk.Spans))
	}
	portion.PerRow = step.Chunks[first].PerRow
	w := &Wire{Arrays: p.Arrays}
	portion.Task, err = w.packTask(step.Task, p.gather(step.Task.Data.Set, spans))
	return portion, err
}

// gather copies some spans into a set that refers to nothing else.
func (p *Packer) gather(s *data.Set, spans []tiling.Span) *data.Set {
	starts := make([]int32, len(spans)+1)
	for i, span := range spans {
		starts[i+1] = starts[i] + int32(span.Len())
	}
	rows := p.rows.resize(int(starts[len(spans)]))[:0]
	for _, span := range spans {
		for row := span.First; row < span.End; row++ {
			rows = append(rows, int32(row))
		}
	}
	record := func(i int) int { return s.Record(int(rows[i])) }
	origin := data.NewOrigin(len(rows))
	origin.Label, origin.Classes = s.Origin.Label, s.Origin.Classes
	origin.Labels = p.labels.take(s.Origin.Labels, 1, len(rows), record)
	origin.Weights = p.weights.take(s.Origin.Weights, 1, len(rows), record)
	if s.Origin.Transcript != nil {
		origin.Transcript = s.Origin.Transcript.Take(len(rows), record)
	}
	stored := func(i int) int { return s.Stored(int(rows[i])) }
	gathered := *s
	gathered.Index, gathered.Records, gathered.Starts = nil, nil, starts
	gathered.Values = p.values.take(s.Values, len(s.Features), len(rows), stored)
	gathered.CovariateValues = p.covariates.take(s.CovariateValues, len(s.Covariates), len(rows), stored)
	return origin.Adopt(gathered)
}

type room[T int32 | float64] struct{ array []T }

func (r *room[T]) resize(size int) []T {
	if size > len(r.array) {
		r.array = memory.Allocate[T](size + size/2) // Portions differ by a chunk or so.
	}
	return r.array[:size]
}

// take copies some items, each of a width. What is absent stays so.
func (r *room[T]) take(from []T, width, count int, place func(i int) int) []T {
	if from == nil {
		return nil
	}
	taken := r.resize(count * width)
	for i := range count {
		copy(taken[i*width:][:width], from[place(i)*width:])
	}
	return taken
}

// UnpackPortion gives a step that has only the portion's chunks, under some parameters.
func (w *Wire) UnpackPortion(p Portion, members []map[string]any) (*em.Step, error) {
	task, err := w.unpackTask(p.Task)
	if err != nil {
		return nil, err
	}
	spans := make([]tiling.Span, task.Data.Sequences())
	for i := range spans {
		first, end := task.Data.Sequence(i)
		spans[i] = tiling.Span{First: first, End: end, Sequence: i}
	}
	step := &em.Step{Task: task}
	for _, count := range p.Spans {
		step.Chunks = append(step.Chunks, &model.Chunk{Data: task.Data, Spans: slices.Clip(spans[:count]), PerRow: p.PerRow})
		spans = spans[count:]
	}
	if step.Model, err = task.New(); err != nil {
		return nil, err
	}
	return step, em.SetParameters(step.Model, members)
}
