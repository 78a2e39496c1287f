package spec

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Trained is a model with its parameters, and all else that it needs to work on raw data.
type Trained struct {
	Definition *Definition       `baum:"definition,required"`
	Features   []data.Feature    `baum:"features,required"`
	Covariates []data.Covariate  `baum:"covariates"`
	Lineage    []*data.Step      `baum:"lineage"`
	Reading    map[string]any    `baum:"reading"` // how the training data was read
	States     []string          `baum:"states"`  // that labels named
	Classes    []string          `baum:"classes"`
	LabelType  string            `baum:"label_type"` // of the column that named the classes or states; "" for text
	Priors     []float64         `baum:"priors"`
	Members    []map[string]any  `baum:"parameters,required"`
	Frozen     []string          `baum:"frozen"`    // parameters that training did not estimate
	Shrinkage  *survey.Shrinkage `baum:"shrinkage"` // that training applied, and a summary must too
	// Seen has a bit for each record that trained the model, by the digest of its origin. Model files leave it out.
	Seen map[string]string `baum:"seen"`

	once   sync.Once
	model  estimator.Model
	err    error
	digest string
	hashed sync.Once
}

// Noun implements [trees.Product].
func (*Trained) Noun() string { return "trained model" }

// Digest implements [trees.Product].
func (t *Trained) Digest() string {
	t.hashed.Do(func() { t.digest = trees.Digest(t.Stored()) })
	return t.digest
}

// Size counts the members.
func (t *Trained) Size() int { return max(1, len(t.Classes)) }

// Model builds the model, once.
func (t *Trained) Model() (estimator.Model, error) {
	t.once.Do(func() { t.model, t.err = t.build() })
	return t.model, t.err
}

func (t *Trained) build() (estimator.Model, error) {
	space := newSpace(t.Features, t.Covariates)
	space.States = t.States
	m, err := t.Definition.NewModel(estimator.Shape{Space: space, Size: t.Size(), Siblings: t.Size()})
	if err != nil {
		return m, err
	}
	_, discriminates := m.(estimator.Discriminant)
	if len(t.Members) != t.Size() && (!discriminates || len(t.Members) != 1) {
		return m, fmt.Errorf("the model has parameters for %d classes, not %d", len(t.Members), t.Size())
	}
	for k, parameters := range t.Members {
		if err := m.SetParameters(k, parameters); err != nil {
			return m, fmt.Errorf("the parameters do not fit the %d features %s: %s", len(t.Features), blame.Some(data.FeatureNames(t.Features)), err.Error())
		}
		if name := parameter.Lacks(parameters, m.Parameters(k)); name != "" {
			return m, fmt.Errorf("the model lacks the parameter %q", name)
		}
	}
	return m, nil
}

// Class returns the model of one class. With no name, it returns a model that has no classes.
func (t *Trained) Class(name string) (*Trained, error) {
	k := slices.Index(t.Classes, name)
	switch {
	case name == "" && len(t.Classes) == 0:
		return t, nil
	case len(t.Members) < len(t.Classes):
		return nil, blame.Invalid("model", "is a %s model, which has no density for each class", t.Definition.Type)
	case name == "":
		return nil, blame.Invalid("class", "is needed, since the model has one for each of %s", blame.Some(t.Classes))
	case k < 0:
		return nil, blame.Invalid("class", "%q is not a class of the model.%s", name, blame.Suggest(name, t.Classes))
	}
	return &Trained{Definition: t.Definition, Features: t.Features, Covariates: t.Covariates, Lineage: t.Lineage, States: t.States, Members: t.Members[k : k+1], Seen: t.Seen}, nil
}

// Prepare replays the transforms that a set has not had, and matches its features and covariates to the model's.
func (t *Trained) Prepare(ctx context.Context, registry contract.Registry, s *data.Set) (*tiling.Data, error) {
	m, err := t.Model()
	if err == nil && m.Sequential() {
		err = s.InOrder()
	}
	if err == nil {
		s, err = s.Replay(ctx, registry, t.Lineage)
	}
	if err == nil {
		s, err = s.Relabel(slices.Concat(t.Classes, t.States)).Conform(ctx, t.Features)
	}
	if err == nil {
		s, err = s.Condition(ctx, t.Covariates)
	}
	return &tiling.Data{Set: s}, err
}

// Score hands each chunk's members × lines log-likelihoods to use, on many goroutines. The matrix is padded to whole
// lanes, and use may overwrite it.
func (t *Trained) Score(ctx context.Context, d *tiling.Data, perRow bool, use func(*tiling.Chunk, kernel.Matrix)) error {
	m, err := t.Model()
	if err != nil {
		return err
	}
	chunks := d.Cut(m.Sequential() || !perRow, perRow)
	return parallel.Each(ctx, len(chunks), func(i int) error {
		lines := chunks[i].Lines()
		scores := kernel.Dense(memory.Allocate[float64](t.Size()*kernel.Padded(lines)), t.Size(), kernel.Padded(lines))
		if err := m.Score(ctx, chunks[i], scores.Narrow(lines)); err != nil {
			return err
		}
		if slices.ContainsFunc(scores.Data, func(v float64) bool { return !(v <= math.MaxFloat64) }) {
			return fmt.Errorf("model %q gave a log-density that is NaN or +inf", t.Definition.Type)
		}
		use(chunks[i], scores)
		return nil
	})
}

// Inputs lists the features of raw data, before the model's transforms.
func (t *Trained) Inputs() []data.Feature {
	if len(t.Lineage) > 0 {
		return t.Lineage[0].Inputs
	}
	return t.Features
}

// ReplaysCarried reports whether one of the model's transforms reads carried columns.
func (t *Trained) ReplaysCarried() bool {
	return slices.ContainsFunc(t.Lineage, func(step *data.Step) bool { return step.Carried })
}
