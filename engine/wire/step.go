package wire

import (
	"cmp"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// A Portion is some chunks of an E-step, with all that another process needs but the parameters. It holds only the
// rows of those chunks, with each span as a sequence.
type Portion struct {
	Definition, Rows  []byte
	Shape             model.Shape
	Covariates        design.Measurements
	Members           int
	MemberOf, StateOf []int
	Spans             []int // in each chunk
	PerRow            bool
}

// PackPortion packs a step's chunks from first to end.
func (w *Wire) PackPortion(step *em.Step, first, end int) (Portion, error) {
	task, chunks := step.Task, step.Chunks[first:end]
	p := Portion{
		Shape: task.Shape, Covariates: task.Shape.Measurements(),
		Members: task.Members, MemberOf: task.MemberOf, StateOf: task.Data.StateOf, PerRow: chunks[0].PerRow,
	}
	var spans []tiling.Span
	for _, chunk := range chunks {
		spans = append(spans, chunk.Spans...)
		p.Spans = append(p.Spans, len(chunk.Spans))
	}
	var definitionErr, rowsErr error
	p.Definition, definitionErr = w.Encode(task.Definition)
	p.Rows, rowsErr = w.Encode(gather(task.Data.Set, spans))
	return p, cmp.Or(definitionErr, rowsErr)
}

// gather copies some spans into a set that refers to nothing else.
func gather(s *data.Set, spans []tiling.Span) *data.Set {
	starts := []int32{0}
	var rows []int
	for _, span := range spans {
		for row := span.First; row < span.End; row++ {
			rows = append(rows, row)
		}
		starts = append(starts, int32(len(rows)))
	}
	record := func(i int) int { return s.Record(rows[i]) }
	origin := data.NewOrigin(len(rows))
	origin.Label, origin.Classes = s.Origin.Label, s.Origin.Classes
	origin.Labels = take(s.Origin.Labels, 1, len(rows), record)
	origin.Weights = take(s.Origin.Weights, 1, len(rows), record)
	if s.Origin.Transcript != nil {
		origin.Transcript = s.Origin.Transcript.Take(len(rows), record)
	}
	stored := func(i int) int { return s.Stored(rows[i]) }
	gathered := *s
	gathered.Index, gathered.Records, gathered.Starts = nil, nil, starts
	gathered.Values = take(s.Values, len(s.Features), len(rows), stored)
	gathered.CovariateValues = take(s.CovariateValues, len(s.Covariates), len(rows), stored)
	return origin.Adopt(gathered)
}

// take copies some items, each of a width. What is absent stays so.
func take[T int32 | float64](from []T, width, count int, place func(i int) int) []T {
	if from == nil {
		return nil
	}
	taken := memory.Allocate[T](count * width)
	for i := range count {
		copy(taken[i*width:][:width], from[place(i)*width:])
	}
	return taken
}

// UnpackPortion gives a step that has only the portion's chunks, under some parameters.
func (w *Wire) UnpackPortion(p Portion, members []map[string]any) (*em.Step, error) {
	definition, definitionErr := w.Decode(p.Definition)
	rows, rowsErr := w.Decode(p.Rows)
	if err := cmp.Or(definitionErr, rowsErr); err != nil {
		return nil, err
	}
	p.Shape.Remeasure(p.Covariates)
	d := &model.Data{Set: rows.(*data.Set), StateOf: p.StateOf}
	step := &em.Step{Task: &em.Task{Data: d, Definition: definition.(*model.Definition), Shape: p.Shape, Members: p.Members, MemberOf: p.MemberOf}}
	spans := make([]tiling.Span, d.Sequences())
	for i := range spans {
		first, end := d.Sequence(i)
		spans[i] = tiling.Span{First: first, End: end, Sequence: i}
	}
	for _, count := range p.Spans {
		step.Chunks = append(step.Chunks, &model.Chunk{Data: d, Spans: slices.Clip(spans[:count]), PerRow: p.PerRow})
		spans = spans[count:]
	}
	var err error
	if step.Model, err = step.Task.New(); err != nil {
		return nil, err
	}
	return step, em.SetParameters(step.Model, members)
}
