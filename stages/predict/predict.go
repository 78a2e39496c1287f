// Package predict is the Go API for model files, and the code behind baum predict and baum serve. It runs a pipeline's
// own stages, and so gives its bits.
//
// [Load] reads a model. [Model.Predict] answers a batch of columns, a [Stream] answers rows as they arrive, and
// [Model.Classify] takes one row without allocating.
package predict

import (
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/catalog"
	"github.com/baum-pipelines/baum/stages/decision"
	"github.com/baum-pipelines/baum/stages/decode"
	"github.com/baum-pipelines/baum/stages/forecast"
	"github.com/baum-pipelines/baum/stages/score"
)

// A Model is a loaded model file. It is safe for concurrent use.
type Model struct {
	registry   plugins.Registry
	trained    *model.Trained
	model      model.Model
	transforms []any // one for each step of the lineage
	reading    Reading
	coders     []func(symbol string) int // by raw feature
	classifier *classifier               // nil unless Classify applies
}

// A Classifier is a [Model] that has classes.
type Classifier = Model

// Reading is how a model's training data was read.
type Reading struct {
	Sequence string   `baum:"sequence"` // the column that names each row's sequence, if any
	Order    string   `baum:"order"`    // the column that ordered each sequence, if any
	Tokens   string   `baum:"tokens"`   // characters or words, if each cell of text was a sequence
	Missing  []string `baum:"missing"`  // values that stand for a missing one

	Rest map[string]any `baum:",rest"`
}

// Load reads a model file. A model that uses plugins needs their declarations.
func Load(path string, more ...*plugins.Declaration) (*Model, error) {
	tasks := []*plugins.Declaration{decision.MAP, score.Declaration, decode.Viterbi, decode.Posterior, decode.Filter, decode.Words, forecast.Declaration}
	return LoadWith(catalog.Blocks(tasks...).Plus(more...), path)
}

// LoadWith is [Load] for a program that has a registry of all blocks.
func LoadWith(registry plugins.Registry, path string) (*Model, error) {
	trained, err := spec.Read(registry, path)
	if err != nil {
		return nil, err
	}
	m := &Model{registry: registry, trained: trained}
	if m.model, err = trained.Model(); err != nil {
		return nil, err
	}
	if err := trees.Bind(trained.Reading, &m.reading); err != nil {
		return nil, fmt.Errorf("%s cannot be used: its reading: %w", path, err)
	}
	for _, step := range trained.Lineage {
		transform, err := registry.Restore("transform", step.Type, step.Parameters)
		if err != nil {
			return nil, err
		}
		m.transforms = append(m.transforms, transform)
	}
	for _, f := range trained.Inputs() {
		m.coders = append(m.coders, f.Coder())
	}
	m.classifier = newClassifier(m)
	return m, nil
}

// Trained returns all that the file holds. The caller must not change it.
func (m *Model) Trained() *model.Trained { return m.trained }

// Reading says how the training data was read.
func (m *Model) Reading() Reading { return m.reading }

// Features names the raw features, in the order that Classify takes them.
func (m *Model) Features() []string { return data.FeatureNames(m.trained.Inputs()) }

// Covariates names the columns that the model conditions on.
func (m *Model) Covariates() []string {
	if m.trained.Reading != nil {
		return m.trained.InputCovariates()
	}
	var names []string // A model written by hand has read nothing.
	for _, c := range m.trained.Covariates {
		if c.Lag == 0 {
			names = append(names, c.Name)
		}
	}
	return names
}

// Consulted names the other columns that the model's transforms read.
func (m *Model) Consulted() (names []string) {
	for i, transform := range m.transforms {
		if byName, ok := transform.(data.ColumnTransform); ok {
			inputs := data.FeatureNames(m.trained.Lineage[i].Inputs)
			names = append(names, slices.DeleteFunc(byName.Columns(), func(name string) bool { return slices.Contains(inputs, name) })...)
		}
	}
	return names
}

// Numeric names the features and covariates that can only be numbers.
func (m *Model) Numeric() (names []string) {
	byName := slices.ContainsFunc(m.transforms, func(transform any) bool {
		_, takesText := transform.(data.ColumnTransform)
		return takesText
	})
	if byName {
		return nil
	}
	for _, f := range m.trained.Inputs() {
		if f.Symbols == nil {
			names = append(names, f.Name)
		}
	}
	for _, c := range m.trained.Covariates {
		if c.Lag == 0 && c.Levels == nil {
			names = append(names, c.Name)
		}
	}
	return names
}

// Classes names the classes, in the order of the posteriors.
func (m *Model) Classes() []string { return slices.Clone(m.trained.Classes) }

// States names the hidden states or the components, if there are any.
func (m *Model) States() []string { return slices.Clone(estimator.States(m.model)) }

// Code returns the number that stands for a symbol of a discrete feature.
func (m *Model) Code(feature int, symbol string) (float64, error) {
	code := m.coders[feature](symbol)
	if code < 0 {
		return 0, fmt.Errorf("%q is not in the alphabet of %q", symbol, m.trained.Inputs()[feature].Name)
	}
	return float64(code), nil
}
