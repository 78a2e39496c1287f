package gaussian

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
	"github.com/baum-pipelines/baum/stages/gaussian/structure"
)

// A bank is K Gaussians. Its workers see a row x as its covariates' terms, if there are any, and then its features.
// A member's statistics are about its centre c: the lower triangle of Σw·rrᵀ with r = (1, x−c) if the bank is dense,
// and otherwise Σw, Σw(x−c) and Σw(x−c)².
type bank struct {
	model.Shape
	structure  structure.Structure
	form       form
	width      int  // counts the features
	span       int  // counts the terms and the features
	full       bool // Covariances are held as whole matrices.
	dense      bool // Covariances are full, or there are terms.
	family     int  // counts the consecutive members whose M-steps depend on each other
	floor      floor
	constants  []constant
	inherited  []constant // that given parameters came with
	members    []member
	regression *regression // nil if each member has a plain mean of its own
	anchor     *anchor
	shrinkage  survey.Pull
	groups     []model.Group // that initialized it, if a pilot waits for those
	starter    *starter
	version    int // counts changes, for the workers' caches

	terms       kernel.Terms // if diagonal, or of the whitened rows if tied
	bias        []float64    // the log-density at the mean
	sharedShift []float64
	whitenBand  kernel.Band
	scatterBand kernel.Band
}

// A member's slices are replaced, and never changed.
type member struct {
	mean         []float64 // where the terms are 0
	coefficients []float64 // of a regression: a row for each feature, in the covariates' own units
	spread       *spread   // shared, if tied

	negated []float64 // −(0, mean)
	shift   []float64 // −c
	// shared says that c is the overall mean, so one product serves many members. A member that lies too many
	// deviations from it would lose digits, and has c at its own mean.
	shared    bool
	whiten    kernel.Matrix    // if dense: W, with a log-density of bias − ‖W·(x−μ)‖²
	offsets   []float64        // if dense: W·(c−μ)
	precision func() []float64 // 2·WᵀW
}

// NewBank implements [spec.Density].
func (a *Arguments) NewBank(shape model.Shape) (model.Bank, error) {
	width, s := shape.Width(), a.structure(shape.Width())
	if shape.Siblings == 1 { // There is nothing to be equal to.
		s = s.All(structure.Varying)
	}
	b := &bank{Shape: shape, structure: s, form: formOf(s), width: width, span: width, full: s.Axes != structure.Identity, family: 1}
	if a.Shares() {
		b.family = shape.Siblings
	}
	if err := b.addRegression(a); err != nil {
		return nil, err
	}
	b.dense = b.full || b.span > width
	if err := shape.Fits(b.stride()); err != nil {
		return nil, err
	}
	b.floor = newFloor(shape.Space, a.VarianceFloor)
	b.constants = b.floor.constants
	b.findShrinkage(a)
	b.sharedShift = negated(shape.Mean)
	b.members, b.bias = make([]member, shape.Size), make([]float64, shape.Size)
	if b.dense {
		b.whitenBand = kernel.BandOf(width, b.span, func(i, j int) bool { return j <= i+b.span-width })
		b.scatterBand = kernel.LowerBand(b.span+1, b.span+1)
	}
	if !b.dense || s.Tied() {
		b.terms = kernel.NewTerms(shape.Size, width)
	}
	neutral := b.diagonalSpread(slices.Repeat([]float64{1}, width))
	for k := range b.members {
		b.members[k].spread = neutral
		b.setMean(k, shape.Mean)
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
	if b.dense {
		return (b.span + 1) * (b.span + 1)
	}
	return 2*b.width + 1
}

// sharers returns the members that share member k's covariance.
func (b *bank) sharers(k int) (first, end int) {
	if b.structure.Tied() {
		return b.familyOf(k)
	}
	return k, k + 1
}

func (b *bank) familyOf(k int) (first, end int) {
	first = k - k%b.family
	return first, first + b.family
}

// setMean gives a member a mean that depends on nothing.
func (b *bank) setMean(k int, mean []float64) {
	if b.regression == nil {
		b.members[k].mean = mean
		return
	}
	b.setCoefficients(k, b.regression.flat(mean))
}

// prepare derives what the workers need from a member's parameters.
func (b *bank) prepare(k int) {
	const farthest = 1 << 16 // in variances
	m := &b.members[k]
	b.bias[k] = m.spread.peak
	m.shared = b.Size > 1 && b.span == b.width
	for d, scale := range m.spread.scales {
		distance := (m.mean[d] - b.Mean[d]) * scale
		m.shared = m.shared && distance*distance < farthest
		if !b.dense {
			b.terms.Set(k, d, scale, m.mean[d]*scale)
		}
	}
	m.negated = make([]float64, b.span)
	for d, v := range m.mean {
		m.negated[b.span-b.width+d] = -v
	}
	m.shift = b.sharedShift
	if !m.shared {
		m.shift = m.negated
	}
	m.whiten, m.precision = m.spread.whiten, m.spread.precision
	if b.span > b.width {
		b.whitenResiduals(m)
	}
	m.offsets = kernel.Zeros(b.width)
	if b.dense && m.shared {
		b.offset(k)
	}
}

// offset lets a dense member score residuals about the shared centre.
func (b *bank) offset(k int) {
	m := &b.members[k]
	apart := differences(b.Mean, m.mean)
	m.offsets = make([]float64, b.width)
	for d := range m.offsets {
		m.offsets[d] = square.Dot(apart[:d+1], m.whiten.Row(d))
		if b.structure.Tied() {
			b.terms.Set(k, d, 1, -m.offsets[d])
		}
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
func (b *bank) LogPrior() float64   { return b.anchorPrior() + b.shrinkagePrior() }

func (b *bank) FreeParameters() int {
	free := 0
	switch {
	case b.regression != nil:
		roles := b.regression.training
		free = (b.Size*len(roles.own) + b.Size/b.family*len(roles.shared)) * b.width
	case !b.IsFrozen("mean"):
		free = b.Size * b.width
	}
	if !b.IsFrozen("covariance") {
		free += b.Size / b.family * b.structure.Count(b.family)
	}
	return free
}
