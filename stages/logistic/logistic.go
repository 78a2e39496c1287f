// Package logistic owns multinomial logistic regression, the discriminative counterpart of a Gaussian classifier.
package logistic

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Declaration is model "logistic".
var Declaration = model.Declare[arguments]("logistic", "Logistic regression. Its parameters are weights and intercepts, a row for each class, "+
	"on features standardized by centre and scale. With two classes the first row is zero.")

type arguments struct {
	L2 float64 `baum:"l2" default:"1" range:"0 1e12" help:"Training minimizes the summed log loss + l2/2 · ‖weights‖²."`
}

type regression struct {
	*arguments
	model.Shape
	coefficients  kernel.Matrix // a row for each class: its weights, then its intercept
	centre, scale []float64
	shares        []float64 // of the classes, among the training rows
	scratch       *parallel.Pool[*scratch]
}

// NewModel implements [spec.Family].
func (a *arguments) NewModel(shape model.Shape) (model.Model, error) {
	width := shape.Width()
	if err := shape.Fits(width + 1); err != nil {
		return nil, err
	}
	r := &regression{
		arguments: a, Shape: shape, coefficients: kernel.Dense(make([]float64, shape.Size*(width+1)), shape.Size, width+1),
		centre: shape.Mean, scale: make([]float64, width), shares: slices.Repeat([]float64{1 / float64(shape.Size)}, shape.Size),
	}
	for d, variance := range shape.Variance {
		r.scale[d] = math.Sqrt(variance)
		if variance == 0 {
			r.scale[d] = 1
		}
	}
	r.scratch = parallel.NewPool(r.newScratch)
	return r, nil
}

var errNoEM = errors.New("logistic regression is not trained by EM")

func (*regression) Sequential() bool                                             { return false }
func (*regression) StatisticsSize() int                                          { return 0 }
func (*regression) LogPrior() float64                                            { return 0 }
func (r *regression) FreeParameters() int                                        { return (r.Size - 1) * (r.Width() + 1) }
func (*regression) Initialize(context.Context, []model.Group, model.Start) error { return errNoEM }
func (*regression) Maximize(context.Context, []float64, *model.Update) error     { return errNoEM }
func (*regression) Accumulate(context.Context, *model.Chunk, kernel.Matrix, []float64) (float64, error) {
	return 0, errNoEM
}

type parameters struct {
	Weights    [][]float64 `baum:"weights,required"`
	Intercepts []float64   `baum:"intercepts,required"`
	Centre     []float64   `baum:"centre,required"`
	Scale      []float64   `baum:"scale,required"`
	Shares     []float64   `baum:"_shares,required"`
}

func (r *regression) Parameters(int) map[string]any {
	p := parameters{Centre: r.centre, Scale: r.scale, Shares: r.shares}
	for k := range r.Size {
		row := r.coefficients.Row(k)
		p.Weights, p.Intercepts = append(p.Weights, row[:r.Width()]), append(p.Intercepts, row[r.Width()])
	}
	return trees.Of(p).(map[string]any)
}

func (r *regression) SetParameters(_ int, tree map[string]any) error {
	var p parameters
	if trees.Bind(tree, &p) != nil || len(p.Weights) != r.Size || len(p.Intercepts) != r.Size || len(p.Shares) != r.Size ||
		slices.ContainsFunc(append(p.Weights, p.Centre, p.Scale), func(row []float64) bool { return len(row) != r.Width() }) {
		return plugins.Invalid("", "cannot be given to a logistic model, which takes its parameters only from training")
	}
	for k, weights := range p.Weights {
		copy(r.coefficients.Row(k), append(slices.Clip(weights), p.Intercepts[k]))
	}
	r.centre, r.scale, r.shares = p.Centre, p.Scale, p.Shares
	return nil
}

type scratch struct {
	*tiling.Tiler
	features, shares, labels, lines kernel.Matrix
}

func (r *regression) newScratch() *scratch {
	s := &scratch{tiling.NewTiler(r.Width(), 0), kernel.NewTile(r.Width() + 1), kernel.NewTile(r.Size), kernel.NewTile(r.Size), kernel.NewTile(3)}
	copy(s.features.Row(r.Width()), kernel.Ones)
	return s
}

// logits loads the standardized features, with a row of ones, and sets the shares to the classes' logits.
func (r *regression) logits(s *scratch, d *model.Data, coefficients kernel.Matrix) error {
	if len(s.Tile.Gaps) > 0 {
		return fmt.Errorf("%s has a missing value, and a logistic model cannot do without a feature; filter such rows, or use a generative model",
			d.Place(s.Rows[s.Tile.Gaps[0]]))
	}
	s.features.Cols, s.shares.Cols = s.Tile.X.Cols, s.Tile.X.Cols
	for i, centre := range r.centre {
		row := s.features.RowRange(i, 1)
		s.lines.Data[0] = -centre
		kernel.Affine(row, s.Tile.X.RowRange(i, 1), 1, s.lines.Data)
		kernel.Affine(row, row, 1/r.scale[i], kernel.Zeros(1))
	}
	kernel.Product(s.shares, coefficients, nil, s.features)
	return nil
}

// Score gives each logit − log p(class), which Bayes' rule can use as it does a log-likelihood.
func (r *regression) Score(ctx context.Context, c *model.Chunk, dst kernel.Matrix) error {
	s := r.scratch.Get()
	defer r.scratch.Put(s)
	dst.Fill(0)
	return s.Each(ctx, c, func() error {
		if err := r.logits(s, c.Data, r.coefficients); err != nil {
			return err
		}
		for k, share := range r.shares {
			s.AddTo(dst.Row(k), s.shares.Row(k), -math.Log(share))
		}
		return nil
	})
}
