package chance

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// StatisticsSize implements [Rows].
func (s *Softmax) StatisticsSize() int { return s.offsets[s.Rows] }

// sums views a row's statistics: the log loss's gradient by outcome and term, and its Hessian over the free outcomes.
func (s *Softmax) sums(i int, statistics []float64) (gradient, hessian kernel.Matrix) {
	terms, own := s.coefficients.Len(), statistics[s.offsets[i]:]
	size := len(s.free[i]) * terms
	return kernel.Dense(own, s.Outcomes, terms), kernel.Dense(own[s.Outcomes*terms:], size, size)
}

type softmaxWorker struct {
	*Softmax
	terms, weighted, partners, targets, lines kernel.Matrix
	ones                                      kernel.Matrix // a row of them, one for each outcome
}

// NewWorker implements [Rows].
func (s *Softmax) NewWorker() Worker {
	terms := s.coefficients.Len()
	ones := kernel.Repeat(slices.Repeat([]float64{1}, s.Outcomes), 1)
	return &softmaxWorker{s, kernel.NewTile(terms), kernel.NewTile(terms), kernel.NewTile(s.Outcomes * terms), kernel.NewTile(s.Outcomes), kernel.NewTile(2), ones}
}

func (w *softmaxWorker) Probabilities(tile *tiling.Tile, dst kernel.Matrix) {
	kernel.Product(dst, w.coefficients.Standard, nil, w.coefficients.Load(w.terms, tile))
	peaks, totals := w.lines.Row(0), w.lines.Row(1)
	for i := range w.Rows {
		own := dst.RowRange(i*w.Outcomes, w.Outcomes)
		kernel.Softmax(own, w.bias[i*w.Outcomes:], peaks, totals, kernel.LeastCutoff)
		kernel.Divide(own, own, kernel.Repeat(totals, w.Outcomes))
	}
}

func (w *softmaxWorker) Accumulate(tile *tiling.Tile, probabilities, counts kernel.Matrix, statistics []float64) {
	if w.Frozen {
		return
	}
	terms := w.coefficients.Load(w.terms, tile)
	w.weighted.Cols, w.partners.Cols = terms.Cols, terms.Cols
	w.targets.Cols, w.lines.Cols = terms.Cols, terms.Cols
	for i := range w.Rows {
		chances, own := probabilities.RowRange(i*w.Outcomes, w.Outcomes), counts.RowRange(i*w.Outcomes, w.Outcomes)
		weights := w.lines.RowRange(0, 1)
		kernel.Product(weights, w.ones, nil, own)
		gradient, hessian := w.sums(i, statistics)
		w.addHessian(hessian, w.free[i], chances, weights.Row(0), terms)
		kernel.Divide(w.targets, own, kernel.Repeat(weights.Row(0), w.Outcomes))
		LogLoss{terms, chances, kernel.Ones, w.targets, weights.Row(0)}.AddGradient(gradient)
	}
	w.lines.Cols = kernel.TileWidth
}

// addHessian adds Σ_t weight·p_j·(δ_jk − p_k)·z·zᵀ for each two free outcomes with j ≥ k.
func (w *softmaxWorker) addHessian(dst kernel.Matrix, free []int, chances kernel.Matrix, weights []float64, terms kernel.Matrix) {
	const least = 1e-100
	factor, size := w.lines.RowRange(1, 1), terms.Rows
	factors := kernel.Repeat(factor.Row(0), size)
	for a, j := range free {
		kernel.Weigh(factor, chances.RowRange(j, 1), kernel.Repeat(weights, 1), kernel.Ones, least)
		kernel.Multiply(w.weighted, terms, factors)
		// Each partner is (δ_jk − p_k)·z, so an outcome's own serves the later ones once it has lost its δ.
		partner := w.partners.RowRange(a*size, size)
		kernel.Mix(factor.Row(0), 1, -1, chances.Row(j), 0, kernel.Ones)
		kernel.Multiply(partner, terms, factors)
		kernel.Gram(dst.RowRange(a*size, size), nil, w.weighted, w.partners.RowRange(0, (a+1)*size))
		kernel.Mix(factor.Row(0), 0, -1, chances.Row(j), 0, kernel.Ones)
		kernel.Multiply(partner, terms, factors)
	}
}

// pseudoCounts is the smoothing of a whole row.
func (s *Softmax) pseudoCounts(i int) float64 { return s.Smoothing * float64(1+len(s.free[i])) }

// slope sets dst to the objective's gradient over a row's free outcomes.
func (s *Softmax) slope(dst []float64, i int, statistics []float64) {
	gradient, _ := s.sums(i, statistics)
	typical := s.Chances(i, nil)
	for a, j := range s.free[i] {
		own := dst[a*gradient.Cols:]
		for term, v := range gradient.Row(j) {
			own[term] = -v
		}
		own[0] += s.Smoothing - s.pseudoCounts(i)*typical[j]
	}
}

// places lists a row's free outcomes among the rows of coefficients.
func (s *Softmax) places(i int) []int {
	places := make([]int, len(s.free[i]))
	for a, j := range s.free[i] {
		places[a] = i*s.Outcomes + j
	}
	return places
}

// Fit implements [Rows], by one Newton step for each row.
func (s *Softmax) Fit(statistics []float64) (step design.Step) {
	terms := s.coefficients.Len()
	for i, free := range s.free {
		if s.Frozen || len(free) == 0 {
			continue
		}
		_, hessian := s.sums(i, statistics)
		information := kernel.Dense(slices.Clone(hessian.Data), hessian.Rows, hessian.Cols)
		typical := s.Chances(i, nil)
		for a, j := range free {
			information.Row(a * terms)[a*terms] += s.pseudoCounts(i) * typical[j]
			for b, k := range free {
				information.Row(a * terms)[b*terms] -= s.pseudoCounts(i) * typical[j] * typical[k]
			}
		}
		gradient := make([]float64, hessian.Rows)
		s.slope(gradient, i, statistics)
		step.Add(s.coefficients.Ascend(s.places(i), gradient, information))
	}
	return step
}

// LogPrior implements [Rows].
func (s *Softmax) LogPrior() (total float64) {
	if s.Frozen || s.Smoothing == 0 {
		return 0
	}
	for i := range s.Rows {
		for j, p := range s.Chances(i, nil) {
			if s.bias[i*s.Outcomes+j] == 0 {
				total += s.Smoothing * math.Log(max(p, 1e-300))
			}
		}
	}
	return total
}

// FreeParameters implements [Rows].
func (s *Softmax) FreeParameters() int { return s.Vector().Len() }

// Vector implements [Rows], with the coefficients of the standardized terms.
func (s *Softmax) Vector() (v parameter.Vector) {
	for i := 0; i < s.Rows && !s.Frozen; i++ {
		v = append(v, s.coefficients.Block(s.places(i), func(dst, statistics []float64) { s.slope(dst, i, statistics) }))
	}
	return v
}
