package predict

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/stages/decision"
)

// ErrImpossible says that every class gives the data a probability of 0.
var ErrImpossible = errors.New("the data is impossible under every class")

// A classifier is what Classify keeps from call to call.
type classifier struct {
	chooser *decision.Chooser
	byRow   []data.RowTransform // those of the lineage that are such
	scratch *parallel.Pool[*scratch]
}

type scratch struct {
	chunk         model.Chunk
	rows          [2][]float64
	scores, spare kernel.Matrix
}

func newClassifier(m *Model) *classifier {
	chooser, err := decision.Rule{}.For(m.trained)
	if err != nil || len(m.trained.Covariates) > 0 {
		return nil
	}
	c := &classifier{chooser: chooser}
	for _, transform := range m.transforms {
		if byRow, ok := transform.(data.RowTransform); ok {
			c.byRow = append(c.byRow, byRow)
		}
	}
	c.scratch = parallel.NewPool(func() *scratch {
		set := &data.Set{Features: m.trained.Features, Origin: &data.Origin{}}
		return &scratch{
			chunk:  model.Chunk{Data: &model.Data{Set: set}, Spans: make([]tiling.Span, 1)},
			scores: kernel.NewMatrix(m.trained.Size(), kernel.Lanes), spare: kernel.NewMatrix(chooser.ScratchRows(), kernel.Lanes),
		}
	})
	return c
}

// Classify returns the likeliest class of one row, or of one sequence whose rows follow each other in values. NaN is
// a missing value, and sound is samples at the training data's rate. If posteriors is not nil, it gets each class's.
//
// After the first call, one row of a model that is no HMM allocates nothing, unless the model has other transforms
// than standardize and pca.
func (m *Model) Classify(values, posteriors []float64) (class string, err error) {
	defer blame.Recover(&err)
	c := m.classifier
	if c == nil {
		return "", errors.New("the model has no classes, or depends on covariates or on earlier rows; use Predict")
	}
	gaps, err := check(m.trained.Inputs(), values)
	if err != nil {
		return "", err
	}
	s := c.scratch.Get()
	defer c.scratch.Put(s)
	if s.chunk.Values, err = m.transform(s, values, gaps); err != nil {
		return "", err
	}
	s.chunk.Gaps, s.chunk.Spans[0].End = gaps, s.chunk.Rows()
	if err := m.model.Score(context.Background(), &s.chunk, s.scores.Narrow(1)); err != nil {
		return "", err
	}
	k := int(c.chooser.Choose(s.scores, s.spare)[0])
	if math.IsNaN(s.scores.At(k, 0)) {
		return "", ErrImpossible
	}
	for i := range min(len(posteriors), s.scores.Rows) {
		posteriors[i] = s.scores.At(i, 0)
	}
	return m.trained.Classes[k], nil
}

// check holds rows of values to their features, and reports whether any is missing.
func check(features []data.Feature, values []float64) (gaps bool, err error) {
	if len(values) == 0 || len(values)%len(features) != 0 {
		return false, fmt.Errorf("the model takes rows of %d features, but got %d values", len(features), len(values))
	}
	for i, v := range values {
		switch f := &features[i%len(features)]; {
		case math.IsNaN(v):
			gaps = true
		case math.Abs(v) > 1e100, len(f.Symbols) > 0 && (v < 0 || v >= float64(len(f.Symbols)) || v != math.Trunc(v)):
			return false, fmt.Errorf("row %d: %v is not a value that the feature %q can have", i/len(features)+1, v, f.Name)
		}
	}
	return gaps, nil
}

func (m *Model) transform(s *scratch, values []float64, gaps bool) ([]float64, error) {
	lineage := m.trained.Lineage
	if byRow := m.classifier.byRow; len(byRow) == len(lineage) {
		for i, transform := range byRow {
			next := s.rows[i%2][:0]
			for width := len(lineage[i].Inputs); len(values) > 0; values = values[width:] {
				next = transform.AppendRow(next, values[:width])
			}
			s.rows[i%2], values = next, next
		}
		return values, nil
	}
	raw := data.Set{Features: m.trained.Inputs(), Values: values, Gaps: gaps, Rate: m.rate()}
	d, err := m.trained.Prepare(context.Background(), m.registry, data.NewOrigin(raw.Rows()).Adopt(raw))
	if err != nil {
		return nil, err
	}
	return d.Values, nil
}

// rate is the samples a second of the sound that trained the model, or 0.
func (m *Model) rate() float64 {
	if len(m.trained.Lineage) == 0 {
		return 0
	}
	settings, _ := m.trained.Lineage[0].Parameters.(map[string]any)
	rate, _ := settings["rate"].(float64)
	return rate
}
