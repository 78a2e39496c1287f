package data

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Transform turns features into others. Its tagged fields are all that a model needs to replay it.
type Transform interface {
	// Apply returns a new set, as from [Set.Recast].
	Apply(ctx context.Context, s *Set) (*Set, error)
}

// A RowTransform can also work on one row, without allocating. It must give the bits that Apply does.
type RowTransform interface {
	// AppendRow appends the row's new features to dst.
	AppendRow(dst, row []float64) []float64
}

// A ColumnTransform finds the columns that it reads by their names, among the features and the carried columns. It
// takes a set's features as they come, text too.
type ColumnTransform interface {
	Columns() []string
}

// A LocalTransform makes each row from a few of its neighbours, so it can follow a stream. A [RowTransform] needs none.
type LocalTransform interface {
	// Reach counts the earlier and the later rows that a row depends on.
	Reach() (before, after int)
}

// A Step is a transform that a data set has had.
type Step struct {
	Type       string    `baum:"type,required"`
	Inputs     []Feature `baum:"inputs,required"`
	Parameters any       `baum:"parameters"`
	Learnt     bool      `baum:"learnt"`      // from the data's own values
	LooksAhead bool      `baum:"looks_ahead"` // A row depends on later rows.
	Carried    bool      `baum:"carried"`     // It reads columns that are not features.
}

// Traits says what a transform's user must know of it.
type Traits struct{ Learnt, LooksAhead, Carried bool }

// Input is embedded in the arguments of a stage that takes one data set.
type Input struct {
	Data *Set `baum:"data,required" help:"The data set to work on."`
}

func (in *Input) input() *Set { return in.Data }

// DeclareTransform declares a transform of numbers that trained models keep and replay on new data. A embeds [Input].
func DeclareTransform[A any, T Transform, PA interface {
	*A
	input() *Set
}](name, help string, learn func(context.Context, *A) (T, Traits, error)) *contract.Declaration {
	d := contract.Declare("transform", name, help, func(ctx context.Context, _ *contract.Run, arguments *A) (Result, error) {
		s := PA(arguments).input()
		inputs := s.InTheirUnits(NumberFeatures(FeatureNames(s.Features)...))
		if _, err := s.Conform(ctx, inputs); err != nil {
			return Result{}, err
		}
		transform, traits, err := learn(ctx, arguments)
		if err != nil {
			return Result{}, err
		}
		step := &Step{name, inputs, trees.Of(transform), traits.Learnt, traits.LooksAhead, traits.Carried}
		if s, err = step.Apply(ctx, s, transform); err != nil {
			return Result{}, err
		}
		return s.Result(), nil
	})
	d.Restore = func(tree any) (any, error) {
		var transform T
		err := trees.Bind(tree, &transform)
		return transform, err
	}
	return d
}

// Apply runs the step's transform, and records the step in the new set's lineage.
func (step *Step) Apply(ctx context.Context, s *Set, transform Transform) (*Set, error) {
	if _, byName := transform.(ColumnTransform); !byName {
		var err error
		if s, err = s.Conform(ctx, step.Inputs); err != nil {
			return nil, err
		}
	}
	next, err := transform.Apply(ctx, s)
	if err == nil {
		err = Distinct(next.Features)
	}
	if err != nil {
		return nil, err
	}
	if len(next.CovariateValues) != len(next.Values)/len(next.Features)*len(next.Covariates) { // The transform made other rows.
		next.Covariates, next.CovariateValues = nil, nil
	}
	next.Lineage = append(slices.Clip(s.Lineage), step)
	return next.Seal(), nil
}

// Replay applies the steps of a lineage that the set has not had yet.
func (s *Set) Replay(ctx context.Context, registry contract.Registry, lineage []*Step) (*Set, error) {
	for i, had := range s.Lineage {
		if i >= len(lineage) || !had.repeats(lineage[i]) {
			return nil, fmt.Errorf("the data has had a %s transform that the model's training data did not have; "+
				"give the model the data from before it, and the model applies its own transforms", had.Type)
		}
	}
	for _, step := range lineage[len(s.Lineage):] {
		transform, err := registry.Restore("transform", step.Type, step.Parameters)
		if err == nil {
			s, err = step.Apply(ctx, s, transform.(Transform))
		}
		if err != nil {
			return nil, fmt.Errorf("replaying the model's %s transform: %w", step.Type, err)
		}
	}
	return s, nil
}

// repeats reports whether a step is one that a model holds. An older model file may lack some of its parameters.
func (step *Step) repeats(held *Step) bool {
	same := *step
	own, _ := step.Parameters.(map[string]any)
	if known, ok := held.Parameters.(map[string]any); ok && len(own) > len(known) {
		own = maps.Clone(own)
		maps.DeleteFunc(own, func(name string, _ any) bool {
			_, has := known[name]
			return !has
		})
		same.Parameters = own
	}
	return trees.Digest(trees.Of(same)) == trees.Digest(trees.Of(held))
}

// InOrder refuses rows that no longer follow each other.
func (s *Set) InOrder() error {
	if s.Scrambled {
		return fmt.Errorf("this needs rows in order, but the data is one long sequence whose rows were split at random; " +
			"split it with shuffle = false, or name a sequence column in the source")
	}
	return nil
}
