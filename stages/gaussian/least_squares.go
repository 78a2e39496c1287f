package gaussian

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
)

// residuals are a member's sums over its terms z and its residuals e = x − B·z.
type residuals struct {
	scatter
	gram  kernel.Matrix // Σw·zzᵀ
	cross kernel.Matrix // Σw·ezᵀ
}

func zeros(rows, cols int) kernel.Matrix { return kernel.Dense(make([]float64, rows*cols), rows, cols) }

func (b *bank) residualsOf(k int, statistics []float64, assigned roles) residuals {
	m, sums, terms := &b.members[k], b.momentsOf(k, statistics), b.span-b.width
	r := residuals{gram: zeros(terms+1, terms+1), cross: zeros(b.width, terms+1)}
	r.weight, r.spent = sums.weight, float64(len(assigned.own))
	r.gram.Set(0, 0, sums.weight)
	r.sums = sums.second
	for i, v := range sums.first[:terms] {
		r.gram.Set(0, i+1, v)
		r.gram.Set(i+1, 0, v)
		copy(r.gram.Row(i + 1)[1:], sums.second[i*b.span:])
	}
	for d, v := range sums.first[terms:] {
		r.cross.Set(d, 0, v)
	}
	if terms > 0 {
		features := zeros(b.width, b.width)
		for d := range b.width {
			row := sums.second[(terms+d)*b.span:]
			copy(r.cross.Row(d)[1:], row)
			copy(features.Row(d), row[terms:])
		}
		r.sums = features.Data
		if !b.full {
			r.sums = square.Diagonal(r.sums, b.width)
		}
	}
	r.noise = noiseOf(b.diagonal(r.sums), r.weight, m.mean)
	fromCentre := b.regression.standard(m.coefficients)
	for d := range b.width {
		fromCentre.Set(d, 0, m.mean[d]+m.shift[terms+d])
	}
	r.move(fromCentre)
	for j, uncentred := range assigned.uncentred {
		if uncentred {
			r.shiftTerm(j, -b.regression.offsets[j])
		}
	}
	return r
}

// move takes Δ·z from the residuals.
func (r residuals) move(changes kernel.Matrix) {
	width, before := changes.Rows, kernel.Dense(slices.Clone(r.cross.Data), r.cross.Rows, r.cross.Cols)
	for d := range width {
		for j, change := range changes.Row(d) {
			square.AddScaled(r.cross.Row(d), -change, r.gram.Row(j))
		}
	}
	fall := func(i, j int) float64 {
		return square.Dot(changes.Row(i), before.Row(j)) + square.Dot(changes.Row(j), r.cross.Row(i))
	}
	if len(r.sums) == width {
		for d := range r.sums {
			r.sums[d] -= fall(d, d)
		}
		return
	}
	for i := range width {
		for j := range i + 1 {
			r.sums[i*width+j] -= fall(i, j)
		}
	}
	square.Mirror(r.sums, width)
}

// shiftTerm adds a number to term j.
func (r residuals) shiftTerm(j int, by float64) {
	square.AddScaled(r.gram.Row(j), by, r.gram.Row(0))
	for _, m := range []kernel.Matrix{r.gram, r.cross} {
		for i := range m.Rows {
			m.Row(i)[j] += by * m.At(i, 0)
		}
	}
}

// regress is weighted least squares. Coefficients that are shared under different covariances depend on those, so it
// takes turns between the two until they rest.
func (s *step) regress(statistics []float64) {
	const mostRounds, rest = 50, 1e-10
	assigned := s.regression.training
	if s.afresh && s.moveShared {
		assigned = s.regression.starting
	} else if s.afresh {
		assigned = s.regression.joining
	}
	all, scatters := make([]residuals, s.family), make([]scatter, s.family)
	for i := range all {
		all[i] = s.residualsOf(s.first+i, statistics, assigned)
	}
	for range mostRounds {
		gain := 0.0
		for i, changes := range s.solve(all, assigned) {
			m := &s.members[s.first+i]
			for d, deviation := range s.deviations(s.first + i) {
				gain += math.Abs(square.Dot(changes.Row(d), all[i].cross.Row(d))) / (deviation * deviation)
			}
			all[i].move(changes)
			s.setCoefficients(s.first+i, s.regression.moved(m.coefficients, changes, assigned))
			scatters[i] = scatter{all[i].weight, slices.Clone(all[i].sums), slices.Clone(all[i].noise), all[i].spent}
		}
		s.fitCovariances(scatters)
		if len(assigned.shared) == 0 || s.structure.Tied() || !s.moveCovariances || !(gain > rest) {
			return
		}
	}
}

// solve returns each member's Δ. It eliminates each member's own terms from its normal equations, solves for the shared
// ones, and substitutes those back.
func (s *step) solve(all []residuals, assigned roles) []kernel.Matrix {
	free, own := slices.Concat(assigned.own, assigned.shared), len(assigned.own)
	equations, changes := make([]kernel.Matrix, len(all)), make([]kernel.Matrix, len(all))
	for i, r := range all {
		equations[i] = zeros(len(free), len(free)+s.width)
		for at := 0; at < len(free) && !empty(r.weight); at++ {
			row := equations[i].Row(at)
			for col, j := range free {
				row[col] = r.gram.At(free[at], j)
			}
			row[at] *= 1 + 1e-11 // Where rounding hides the curvature, this keeps the step from overshooting.
			for d := range s.width {
				row[len(free)+d] = r.cross.At(d, free[at])
			}
		}
		square.Eliminate(equations[i], own)
	}
	shared := s.solveShared(equations, own, len(assigned.shared))
	for i, solved := range equations {
		changes[i] = zeros(s.width, s.regression.Len())
		for d := range s.width {
			for at, j := range assigned.own {
				changes[i].Set(d, j, solved.At(at, len(free)+d)-square.Dot(shared.Row(d), solved.Row(at)[own:]))
			}
			for at, j := range assigned.shared {
				changes[i].Set(d, j, shared.At(d, at))
			}
		}
	}
	return changes
}

// solveShared solves Σ P·Δ·A = Σ P·C, over the members' precisions P and what is left of their equations, [A | Cᵀ].
// The features part if the precisions are diagonal, or all the same.
func (s *step) solveShared(equations []kernel.Matrix, own, count int) kernel.Matrix {
	changes, together := zeros(s.width, count), 1
	if s.full && !s.structure.Tied() {
		together = s.width
	}
	for first := 0; count > 0 && first < s.width; first += together {
		size := together * count
		system := zeros(size, size+1)
		for i, left := range equations {
			for at := range size {
				d, row := first+at/count, left.Row(own + at%count)[own:]
				for e := range together {
					precision := s.members[s.first+i].spread.precisionAt(d, first+e)
					square.AddScaled(system.Row(at)[e*count:], precision, row[:count])
					system.Row(at)[size] += precision * row[count+first+e]
				}
			}
		}
		square.Eliminate(system, size)
		for at := range size {
			changes.Data[first*count+at] = system.At(at, size)
		}
	}
	return changes
}

// coefficientsBlock holds a family's coefficients of the standardized terms, in deviations from the present ones: first
// the shared ones, and then each member's own. The slope along B is Σ⁻¹·Σw·ezᵀ.
func (b *bank) coefficientsBlock(first int) parameter.Block {
	r, origin := b.regression, slices.Clone(b.members[first:][:b.family])
	assigned, deviations := r.training, make([][]float64, b.family)
	for i := range deviations {
		deviations[i] = b.deviations(first + i)
	}
	// each visits member i's coefficients, with their places in the block.
	each := func(i int, visit func(at, d, j int, unit float64)) {
		for d := range b.width {
			for at, j := range assigned.shared {
				visit(at*b.width+d, d, j, deviations[0][d])
			}
			for at, j := range assigned.own {
				visit((len(assigned.shared)+i*len(assigned.own)+at)*b.width+d, d, j, deviations[i][d])
			}
		}
	}
	return parameter.Block{
		Size: (len(assigned.shared) + b.family*len(assigned.own)) * b.width,
		Get: func(x []float64) {
			for i, m := range origin {
				changes := r.changes(m.coefficients, b.members[first+i].coefficients, assigned)
				each(i, func(at, d, j int, unit float64) { x[at] = changes.At(d, j) / unit })
			}
		},
		Set: func(x []float64) error {
			for i, m := range origin {
				changes := zeros(b.width, r.Len())
				each(i, func(at, d, j int, unit float64) { changes.Set(d, j, x[at]*unit) })
				b.setCoefficients(first+i, r.moved(m.coefficients, changes, assigned))
			}
			return nil
		},
		Gradient: func(dst, statistics []float64) {
			for i := range origin {
				cross, s := b.residualsOf(first+i, statistics, assigned).cross, b.members[first+i].spread
				each(i, func(at, d, j int, unit float64) {
					for e := range b.width {
						dst[at] += unit * s.precisionAt(d, e) * cross.At(e, j)
					}
				})
			}
		},
	}
}
