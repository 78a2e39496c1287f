package spec

import (
	"context"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Usable is a trained model, or a definition that gives every parameter.
type Usable interface {
	trees.Product
	// For returns the model as it applies to a set. That set may be nil.
	For(s *data.Set) (*Trained, error)
}

// On is embedded in the arguments of a stage that applies a model to data.
type On struct {
	Model Usable    `baum:"model,required" noun:"trained model" help:"A trained model, or a model that is given every parameter."`
	Data  *data.Set `baum:"data,required" help:"The rows to work on. The model applies the transforms that they have not had."`
}

// Prepare returns the model, and the data as that model reads it.
func (on *On) Prepare(ctx context.Context, registry contract.Registry) (*Trained, *tiling.Data, error) {
	t, err := on.Model.For(on.Data)
	if err != nil {
		return nil, nil, err
	}
	d, err := t.Prepare(ctx, registry, on.Data)
	return t, d, err
}

// For implements [Usable].
func (t *Trained) For(*data.Set) (*Trained, error) { return t, nil }

// For implements [Usable]. Unless the initialization names its features, they are the set's, in order.
func (d *Definition) For(s *data.Set) (*Trained, error) {
	if s == nil {
		s = blank(max(1, d.Width(nil)))
	}
	features, err := d.Measure(d.withNamedFeatures(s))
	if err != nil {
		return nil, err
	}
	covariates := d.givenCovariates(features, s)
	m, err := d.NewModel(estimator.Shape{Space: newSpace(features, covariates), Size: 1, Siblings: 1})
	if err != nil {
		return nil, err
	}
	if name := parameter.Lacks(d.Initialization.Parameters, m.Parameters(0)); name != "" {
		return nil, blame.Invalid("model", "is not trained, and its initialization lacks %q; refer to a train block, or give every parameter", name)
	}
	return &Trained{Definition: d, Features: features, Covariates: covariates, Lineage: s.Lineage, Members: []map[string]any{d.Initialization.Parameters}}, nil
}

// Per is embedded in the arguments of a stage that gives a line for each row or each sequence.
type Per struct {
	Per string `baum:"per" choices:"row sequence" help:"What a line of the table is about. The default is a sequence if the data has sequences or the model is an HMM."`
}

// PerRow settles the choice.
func (p Per) PerRow(t *Trained, d *tiling.Data) bool {
	m, _ := t.Model() // Prepare has built it.
	return p.Per == "row" || p.Per == "" && d.Starts == nil && !m.Sequential()
}
