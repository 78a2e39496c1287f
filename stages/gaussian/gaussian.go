// Package gaussian owns the normal density: its scores, statistics and M-step, with the floors that keep it sound.
package gaussian

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// Declaration is model "gaussian".
var Declaration = model.Declare[Arguments]("gaussian", "A normal density, fitted by maximum likelihood. Its parameters are mean and covariance.")

// The forms of a covariance.
const (
	Full      = "full"
	Diagonal  = "diagonal"
	Spherical = "spherical"
	Tied      = "tied"
)

// Arguments are those of a Gaussian.
type Arguments struct {
	Covariance    string   `baum:"covariance" default:"full" choices:"full diagonal spherical tied" help:"A matrix, a vector, a number, or one matrix that components, states or classes share."`
	VarianceFloor *float64 `baum:"variance_floor" range:"0 1e6" help:"The least variance in any direction, as a share of the features' overall variances. The default is the data's own resolution; 0 gives textbook maximum likelihood."`
}

// Shares implements [model.Sharer].
func (a *Arguments) Shares() bool { return a.structure().has(equal) }

// Width implements [model.Sizer].
func (a *Arguments) Width(parameters map[string]any) int {
	return cmp.Or(parameter.Depth(parameters["mean"]), parameter.Depth(parameters["covariance"]))
}

// A bank is K Gaussians. A member's statistics are about its centre c: Σw, Σw(x−c) and Σw(x−c)² for diagonal
// covariances, and the lower triangle of Σw·rrᵀ with r = (1, x−c) for full ones.
type bank struct {
	model.Shape
	structure structure
	form      form
	width     int
	full      bool
	floor     floor
	members   []member
	anchor    *anchor
	version   int // counts changes, for the workers' caches

	terms       kernel.Matrix // for kernel.Distances
	bias        []float64     // the log-density at the mean
	sharedShift []float64
	whitenBand  kernel.Band
	scatterBand kernel.Band
}

type member struct {
	mean, negated []float64
	spread        *spread   // shared, if tied
	shift         []float64 // −c
	// shared says that c is the overall mean, so one product serves many members. A member that lies too many
	// deviations from it would lose digits, and has c at its own mean.
	shared bool
}

// NewBank implements [model.Density].
func (a *Arguments) NewBank(shape model.Shape) (model.Bank, error) {
	width, s := shape.Width(), a.structure()
	b := &bank{Shape: shape, structure: s, form: s.form(width), width: width, full: s.axes != identity}
	if err := shape.Fits(b.stride()); err != nil {
		return nil, err
	}
	b.floor, b.sharedShift = newFloor(shape.Space, a.VarianceFloor), negated(shape.Mean)
	b.members, b.bias = make([]member, shape.Size), make([]float64, shape.Size)
	if b.full {
		b.whitenBand, b.scatterBand = kernel.LowerBand(width, width), kernel.LowerBand(width+1, width+1)
	} else {
		b.terms = kernel.NewMatrix(shape.Size, 2*width)
	}
	neutral := b.diagonalSpread(slices.Repeat([]float64{1}, width))
	for k := range b.members {
		b.members[k] = member{mean: slices.Clone(shape.Mean), spread: neutral}
		b.prepare(k)
	}
	return b, nil
}

func negated(values []float64) []float64 {
	negatives := make([]float64, len(values))
	for i, v := range values {
		negatives[i] = -v
	}
	return negatives
}

// stride is the length of one member's statistics.
func (b *bank) stride() int {
	if b.full {
		return (b.width + 1) * (b.width + 1)
	}
	return 2*b.width + 1
}

// sharers returns the members that share member k's covariance.
func (b *bank) sharers(k int) (first, end int) {
	if b.structure.tied() {
		return k / b.Siblings * b.Siblings, (k/b.Siblings + 1) * b.Siblings
	}
	return k, k + 1
}

// prepare derives what the workers need from a member's parameters.
func (b *bank) prepare(k int) {
	const farthest = 1 << 16 // in variances
	m := &b.members[k]
	b.bias[k], m.shared = m.spread.peak, b.Size > 1 && (!b.full || b.Size > 3)
	for d, scale := range m.spread.scales {
		distance := (m.mean[d] - b.Mean[d]) * scale
		m.shared = m.shared && distance*distance < farthest
		if !b.full {
			b.terms.Set(k, 2*d, scale)
			b.terms.Set(k, 2*d+1, m.mean[d]*scale)
		}
	}
	m.negated = negated(m.mean)
	m.shift = b.sharedShift
	if !m.shared {
		m.shift = m.negated
	}
}

func (b *bank) setSpread(k int, s *spread) {
	for k, end := b.sharers(k); k < end; k++ {
		b.members[k].spread = s
		b.prepare(k)
	}
}

func (b *bank) StatisticsSize() int { return b.Size * b.stride() }
func (b *bank) MemoRows() int       { return 0 }

func (b *bank) FreeParameters() int {
	free := 0
	if !b.IsFrozen("mean") {
		free += b.Size * b.width
	}
	if !b.IsFrozen("covariance") {
		free += b.Size / b.Siblings * b.structure.count(b.Siblings, b.width)
	}
	return free
}

// Initialize fits each member to its group.
func (b *bank) Initialize(ctx context.Context, groups []model.Group, _ model.Start) error {
	statistics, w, tile := make([]float64, b.StatisticsSize()), b.newWorker(), tiling.NewTile(b.width, 0)
	for k, g := range groups {
		if len(g.Rows) == 0 {
			continue
		}
		mean, variance := g.Moments(b.Space)
		b.members[k].mean = mean
		b.prepare(k)
		if first, end := b.sharers(k); slices.ContainsFunc(groups[first:end], func(g model.Group) bool { return len(g.Rows) == 0 }) {
			continue // The others keep the covariance that they share.
		}
		// Missing values need a covariance to be expected from.
		b.setSpread(k, b.diagonalSpread(b.floor.positive(variance)))
		b.version++
		weights := append(g.Weights(), make([]float64, kernel.Lanes)...)
		for first := 0; first < len(g.Rows); first += kernel.TileWidth {
			tile.Load(g.Data, g.Rows[first:min(first+kernel.TileWidth, len(g.Rows))])
			w.AccumulateSome(tile, k, kernel.Dense(weights[first:], 1, tile.X.Cols), statistics)
		}
	}
	return b.maximize(ctx, statistics, &model.Update{}, false, false)
}

// Draw implements [model.Drawer]: x = μ + Lz, with Σ = LLᵀ.
func (b *bank) Draw(k int, random *rand.Rand, values []float64, _ []int64) error {
	mean, s := b.members[k].mean, b.members[k].spread
	for x := range slices.Chunk(values, b.width) {
		for d := range x {
			x[d] = random.NormFloat64()
		}
		if !b.full {
			for d, variance := range s.values[:len(x)] {
				x[d] = mean[d] + x[d]*math.Sqrt(variance)
			}
			continue
		}
		for d := b.width - 1; d >= 0; d-- {
			x[d] = mean[d] + kernel.WeightedSum(x[:d+1], s.factor[d*b.width:])
		}
	}
	return nil
}
