// Package predict is the Go API for model files: it loads one, and classifies with it.
package predict

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/stages/catalog"
	"github.com/baum-pipelines/baum/stages/decision"
)

// A Classifier is a loaded model that has classes. It is safe for concurrent use.
type Classifier struct {
	registry   plugins.Registry
	trained    *model.Trained
	model      model.Model
	chooser    *decision.Chooser
	transforms []data.RowTransform       // nil unless each of the lineage's is one
	coders     []func(symbol string) int // by raw feature
	scratch    *parallel.Pool[*scratch]
}

type scratch struct {
	chunk         model.Chunk
	rows          [2][]float64
	scores, spare kernel.Matrix
}

// ErrImpossible says that every class gives the data a probability of 0.
var ErrImpossible = errors.New("the data is impossible under every class")

// Load reads a model file. A model that uses plugins needs their declarations.
func Load(path string, more ...*plugins.Declaration) (*Classifier, error) {
	c := &Classifier{registry: catalog.Blocks(more...)}
	var err error
	if c.trained, err = model.Read(c.registry, path); err != nil {
		return nil, err
	}
	if len(c.trained.Covariates) > 0 {
		return nil, fmt.Errorf("%s depends on covariates or on earlier rows, which Classify does not take; use baum predict", path)
	}
	if c.chooser, err = (decision.Rule{}).For(c.trained); err != nil {
		return nil, err
	}
	c.model, _ = c.trained.Model() // Read has built it.
	for _, step := range c.trained.Lineage {
		transform, err := c.registry.Restore("transform", step.Type, step.Parameters)
		if err != nil {
			return nil, err
		}
		if byRow, ok := transform.(data.RowTransform); ok {
			c.transforms = append(c.transforms, byRow)
		}
	}
	for _, f := range c.trained.Inputs() {
		c.coders = append(c.coders, f.Coder())
	}
	c.scratch = parallel.NewPool(func() *scratch {
		set := &data.Set{Features: c.trained.Features, Origin: &data.Origin{}}
		return &scratch{
			chunk:  model.Chunk{Data: &model.Data{Set: set}, Spans: make([]tiling.Span, 1)},
			scores: kernel.NewMatrix(c.trained.Size(), kernel.Lanes), spare: kernel.NewMatrix(c.chooser.ScratchRows(), kernel.Lanes),
		}
	})
	return c, nil
}

// Features names the raw features, in the order that Classify takes them.
func (c *Classifier) Features() []string { return data.FeatureNames(c.trained.Inputs()) }

// Classes names the classes, in the order of the posteriors.
func (c *Classifier) Classes() []string { return slices.Clone(c.trained.Classes) }

// Code returns the number that stands for a symbol of a discrete feature.
func (c *Classifier) Code(feature int, symbol string) (float64, error) {
	code := c.coders[feature](symbol)
	if code < 0 {
		return 0, fmt.Errorf("%q is not in the alphabet of %q", symbol, c.trained.Inputs()[feature].Name)
	}
	return float64(code), nil
}

// Classify returns the likeliest class of one row, or of one sequence whose rows follow each other in values. NaN is
// a missing value, and sound is samples at the training data's rate. If posteriors is not nil, it gets each class's.
//
// After the first call, one row of a model that is no HMM allocates nothing, unless the model has other transforms
// than standardize and pca.
func (c *Classifier) Classify(values, posteriors []float64) (class string, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = blame.Recovered(fault)
		}
	}()
	gaps, err := c.check(values)
	if err != nil {
		return "", err
	}
	s := c.scratch.Get()
	defer c.scratch.Put(s)
	if s.chunk.Values, err = c.transform(s, values, gaps); err != nil {
		return "", err
	}
	s.chunk.Gaps, s.chunk.Spans[0].End = gaps, s.chunk.Rows()
	if err := c.model.Score(context.Background(), &s.chunk, s.scores.Narrow(1)); err != nil {
		return "", err
	}
	k := int(c.chooser.Choose(s.scores, s.spare)[0])
	if math.IsNaN(s.scores.At(k, 0)) {
		return "", ErrImpossible
	}
	for i := range min(len(posteriors), s.scores.Rows) {
		posteriors[i] = s.scores.At(i, 0)
	}
	return c.trained.Classes[k], nil
}

func (c *Classifier) check(values []float64) (gaps bool, err error) {
	inputs := c.trained.Inputs()
	if len(values) == 0 || len(values)%len(inputs) != 0 {
		return false, fmt.Errorf("the model takes rows of %d features, but got %d values", len(inputs), len(values))
	}
	for i, v := range values {
		switch f := &inputs[i%len(inputs)]; {
		case math.IsNaN(v):
			gaps = true
		case math.Abs(v) > 1e100, len(f.Symbols) > 0 && (v < 0 || v >= float64(len(f.Symbols)) || v != math.Trunc(v)):
			return false, fmt.Errorf("%v is not a value that the feature %q can have", v, f.Name)
		}
	}
	return gaps, nil
}

func (c *Classifier) transform(s *scratch, values []float64, gaps bool) ([]float64, error) {
	lineage := c.trained.Lineage
	if len(c.transforms) == len(lineage) {
		for i, transform := range c.transforms {
			next := s.rows[i%2][:0]
			for width := len(lineage[i].Inputs); len(values) > 0; values = values[width:] {
				next = transform.AppendRow(next, values[:width])
			}
			s.rows[i%2], values = next, next
		}
		return values, nil
	}
	raw := data.Set{Features: c.trained.Inputs(), Values: values, Gaps: gaps}
	if settings, ok := lineage[0].Parameters.(map[string]any); ok {
		raw.Rate, _ = settings["rate"].(float64)
	}
	d, err := c.trained.Prepare(context.Background(), c.registry, data.NewOrigin(raw.Rows()).Adopt(raw))
	if err != nil {
		return nil, err
	}
	return d.Values, nil
}
