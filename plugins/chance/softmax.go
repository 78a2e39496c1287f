package chance

import (
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Odds says what rows a [Softmax] has.
type Odds struct {
	Rows, Outcomes int
	Base           func(i int) int     // the outcome against which a row's log-odds are taken; nil for the first
	Allowed        func(i, j int) bool // nil if every outcome is; a base must be
	Smoothing      float64             // a pseudo-count for each outcome, at the covariates' mean
	Frozen         bool
}

// A Softmax has rows of probabilities whose log-odds are linear in covariates: p_j ∝ exp(β_j·z), with β = 0 for the base.
type Softmax struct {
	Odds
	coefficients *design.Coefficients // a row for each outcome of each row
	bias         []float64            // likewise: 0, or −∞ for an outcome that is not allowed
	free         [][]int              // each row's outcomes that have coefficients
	offsets      []int                // of each row's statistics, and then their end
}

// NewSoftmax returns uniform rows. It refuses ones whose statistics are too large to hold.
func NewSoftmax(d *design.Design, odds Odds) (*Softmax, error) {
	const most = 1 << 23
	if each := float64((odds.Outcomes - 1) * d.Len()); float64(odds.Rows)*each*each > most {
		return nil, fmt.Errorf("%d rows of %d probabilities on %d terms are too many to fit; use fewer states, components or covariates", odds.Rows, odds.Outcomes, d.Len())
	}
	if odds.Base == nil {
		odds.Base = func(int) int { return 0 }
	}
	entries := odds.Rows * odds.Outcomes
	s := &Softmax{odds, d.NewCoefficients(entries), make([]float64, entries), make([][]int, odds.Rows), []int{0}}
	for i := range s.Rows {
		for j := range s.Outcomes {
			switch {
			case s.Allowed != nil && !s.Allowed(i, j):
				s.bias[i*s.Outcomes+j] = math.Inf(-1)
				s.coefficients.Void(i*s.Outcomes + j)
			case j != s.Base(i):
				s.free[i] = append(s.free[i], j)
			}
		}
		size := len(s.free[i]) * d.Len()
		s.offsets = append(s.offsets, s.offsets[i]+s.Outcomes*d.Len()+size*size)
	}
	return s, nil
}

// Normalize implements [Rows]. An outcome with no weight becomes rare, not impossible.
func (s *Softmax) Normalize(i int, weights []float64) {
	least := 1e-6 * kernel.Sum(weights)
	if least == 0 {
		return
	}
	for _, j := range s.free[i] {
		s.coefficients.SetConstant(i*s.Outcomes+j, math.Log(max(least, weights[j])/max(least, weights[s.Base(i)])))
	}
}

// Chances implements [Rows]. For nil it takes the covariates' mean.
func (s *Softmax) Chances(i int, covariates []float64) []float64 {
	terms, chances := s.coefficients.Row(nil, covariates), make([]float64, s.Outcomes)
	for j := range chances {
		chances[j] = s.coefficients.Predict(i*s.Outcomes+j, terms) + s.bias[i*s.Outcomes+j]
	}
	peak := slices.Max(chances)
	for j, logit := range chances {
		chances[j] = math.Exp(logit - peak)
	}
	return Normalized(chances)
}

// Parameter implements [Rows]: an object with a list of log-odds for each term, null where an outcome is not allowed.
func (s *Softmax) Parameter(i int) any { return s.coefficients.Tree(i*s.Outcomes, s.Outcomes) }

// Matrix is Parameter for all rows, with a list of rows for each term.
func (s *Softmax) Matrix() any { return s.coefficients.Tree(0, s.Rows, s.Outcomes) }

// SetParameter implements [Rows]. It also takes plain probabilities, as those of all covariates.
func (s *Softmax) SetParameter(i int, tree any, path string) error {
	if _, isList := trees.Items(tree); isList {
		plain := NewTable(1, s.Outcomes, 0, false)
		err := plain.SetParameter(0, tree, path)
		s.Normalize(i, plain.Data)
		return err
	}
	if err := s.coefficients.Give(tree, path, i*s.Outcomes, s.Outcomes); err != nil {
		return err
	}
	return s.checkBase(i, path)
}

// SetMatrix is SetParameter for all rows.
func (s *Softmax) SetMatrix(tree any, path string) error {
	rows, isList := trees.Items(tree)
	if isList && len(rows) != s.Rows {
		return blame.Invalid(path, "has %d rows, but needs %d", len(rows), s.Rows)
	}
	var err error
	if !isList {
		err = s.coefficients.Give(tree, path, 0, s.Rows, s.Outcomes)
	}
	for i := 0; i < s.Rows && err == nil; i++ {
		if isList {
			err = s.SetParameter(i, rows[i], fmt.Sprintf("%s[%d]", path, i))
		} else {
			err = s.checkBase(i, path)
		}
	}
	return err
}

func (s *Softmax) checkBase(i int, path string) error {
	base := s.coefficients.Standard.Row(i*s.Outcomes + s.Base(i))
	if slices.ContainsFunc(base, func(v float64) bool { return v != 0 }) {
		return blame.Invalid(path, "holds log-odds against entry %d, so that entry's coefficients must be 0", s.Base(i))
	}
	return nil
}
