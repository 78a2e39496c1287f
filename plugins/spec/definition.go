// Package spec owns a model as pipelines and files hold it: the [Definition] that a model block makes, and the [Trained]
// model, which adds parameters and all else that it needs to work on raw data.
package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Definition is a model block: a density or a family with its arguments, and how it starts.
type Definition struct {
	Type           string
	Arguments      any // a [Density] or a [Family]
	Initialization Initialization
}

// Foreign is the arguments of a model that only a plugin's process can build.
type Foreign map[string]any

// ErrForeign says that a model cannot be built here.
var ErrForeign = errors.New("the model belongs to a plugin in another process")

// NewBank implements [Density].
func (Foreign) NewBank(estimator.Shape) (estimator.Bank, error) { return nil, ErrForeign }

// Initialization is the block of that name.
type Initialization struct {
	Method     string         `baum:"method" choices:"kmeans random uniform split" help:"How rows are first divided among components or states. The default is uniform segmentation for a left-to-right HMM, and k-means otherwise."`
	From       *Trained       `baum:"from" help:"A trained model to start from."`
	Features   []string       `baum:"features" help:"The features that the given parameters are for, in their order. The default is the data's, or in a model file x, or x1, x2 and so on."`
	Parameters map[string]any `baum:",rest" help:"Any of the model's parameters, by name."`
}

// Validate implements [trees.Validator].
func (i *Initialization) Validate() error {
	if i.From != nil && i.Method != "" {
		return blame.Invalid("method", "has no use beside from; leave one out")
	}
	if err := data.Distinct(data.NumberFeatures(i.Features...)); err != nil {
		return blame.Invalid("features", "cannot be used: %v", err)
	}
	return nil
}

// Noun implements [trees.Product].
func (*Definition) Noun() string { return "model" }

// Digest implements [trees.Product].
func (d *Definition) Digest() string {
	return trees.Digest(d.Type, trees.Of(d.Arguments), trees.Of(d.Initialization))
}

// check finds mistakes in the arguments and given parameters without any data.
func (d *Definition) check() error {
	if validator, ok := d.Arguments.(trees.Validator); ok {
		if err := validator.Validate(); err != nil {
			return err
		}
	}
	if len(d.Initialization.Parameters) == 0 {
		return nil
	}
	features, err := d.Measure(d.withNamedFeatures(blank(max(1, d.Width(nil)))))
	if err != nil {
		return err
	}
	m, err := d.NewModel(estimator.Shape{Space: newSpace(features, d.givenCovariates(features, blank(1))), Size: 1, Siblings: 1})
	if err != nil {
		return err
	}
	return blame.Under("initialization", m.SetParameters(0, d.Initialization.Parameters))
}

// blank is a set with no rows, and features named x, or x1, x2 and so on.
func blank(width int) *data.Set {
	features := data.NumberFeatures("x")
	if width > 1 {
		features = make([]data.Feature, width)
		for d := range features {
			features[d].Name = fmt.Sprint("x", d+1)
		}
	}
	return &data.Set{Features: features, Origin: &data.Origin{}}
}

// withNamedFeatures returns a set with no rows. It has the features that the initialization names, or else those of s.
func (d *Definition) withNamedFeatures(s *data.Set) *data.Set {
	named := &data.Set{Features: s.Features, Origin: &data.Origin{}}
	if len(d.Initialization.Features) == 0 {
		return named
	}
	named.Features = data.NumberFeatures(d.Initialization.Features...)
	for i, name := range d.Initialization.Features {
		if from := data.Match(name, data.FeatureNames(s.Features)); from >= 0 {
			named.Features[i] = s.Features[from]
		}
	}
	return named
}

// Width tells from some parameters, or else from the given ones, how many features the model is for; or 0.
func (d *Definition) Width(parameters map[string]any) int {
	if sizer, ok := d.Arguments.(Sizer); ok {
		return cmp.Or(sizer.Width(parameters), sizer.Width(d.Initialization.Parameters))
	}
	longest := 0
	for _, list := range trees.Leaves[[]float64]([]any{parameters, d.Initialization.Parameters}) {
		longest = max(longest, len(list))
	}
	return longest
}

// Measure says how the model reads a set's features.
func (d *Definition) Measure(s *data.Set) ([]data.Feature, error) {
	named, names := d.Initialization.Features, data.FeatureNames(s.Features)
	if len(named) > 0 && !slices.EqualFunc(named, names, strings.EqualFold) {
		return nil, fmt.Errorf("the initialization of model %q is for the features %s, but the data has %s; list the same ones, in the same order",
			d.Type, blame.Some(named), blame.Some(names))
	}
	if measurer, ok := d.Arguments.(Measurer); ok {
		return measurer.Measure(s)
	}
	return data.NumberFeatures(names...), nil
}

// Shares reports whether siblings share parameters.
func (d *Definition) Shares() bool {
	sharer, ok := d.Arguments.(Sharer)
	return ok && sharer.Shares()
}

// ReplaysCarried reports that of the model from which this one starts.
func (d *Definition) ReplaysCarried() bool {
	return d.Initialization.From != nil && d.Initialization.From.ReplaysCarried()
}

// AsPart checks that the model can be a component or an emission. A stand-in passes.
func (d *Definition) AsPart(argument string) error {
	if _, ok := d.Arguments.(Density); !ok && d.Arguments != nil {
		return blame.Invalid(argument, "must be a density of single rows, which model %q is not", d.Type)
	}
	if len(d.Initialization.Features) > 0 {
		return blame.Invalid(argument, "names its features, which only the outermost model can")
	}
	if d.Initialization.From != nil {
		return blame.Invalid(argument, "starts from a trained model, which only the outermost model can; give its parameters instead")
	}
	return nil
}

// NewBank builds a model for which AsPart holds.
func (d *Definition) NewBank(shape estimator.Shape) (estimator.Bank, error) {
	return d.Arguments.(Density).NewBank(shape)
}

// NewModel builds the model, with neutral parameters.
func (d *Definition) NewModel(shape estimator.Shape) (estimator.Model, error) {
	switch arguments := d.Arguments.(type) {
	case Family:
		return arguments.NewModel(shape)
	case Density:
		bank, err := arguments.NewBank(shape)
		if err != nil {
			return nil, err
		}
		return estimator.OfRows(bank, shape), nil
	}
	return nil, fmt.Errorf("model %q has neither a NewBank nor a NewModel method", d.Type)
}

// Initialize starts what the definition built: from the rows, and then from the parameters that it was given.
// outer.Given holds what an enclosing model will set in the first member.
func (d *Definition) Initialize(ctx context.Context, e estimator.Estimator, groups []estimator.Group, outer estimator.Start) error {
	given := d.Initialization.Parameters
	start := estimator.Start{Method: cmp.Or(d.Initialization.Method, outer.Method), Random: outer.Random, Given: map[string]any{}}
	maps.Copy(start.Given, given)
	maps.Copy(start.Given, outer.Given)
	if parameter.Lacks(given, e.Parameters(0)) != "" {
		if err := e.Initialize(ctx, groups, start); err != nil {
			return err
		}
	}
	for k, g := range groups {
		if len(given) > 0 && len(g.Rows) > 0 {
			if err := e.SetParameters(k, given); err != nil {
				return fmt.Errorf("the initialization of model %q does not fit the data: %w", d.Type, err)
			}
		}
	}
	return nil
}
