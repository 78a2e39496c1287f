package density

import (
	"gonum.org/v1/gonum/mat"

	"github.com/baum-pipelines/baum/plugins/model"
)

// MaximizeOne implements [model.Stepwise].
func (s *student) MaximizeOne(parameter string, group []model.Sibling) {
	if parameter == "mean" {
		s.poolMeans(group)
		return
	}
	weight, spread, scatter := 0.0, 0.0, mat.NewSymDense(len(s.Mean), nil)
	for _, sibling := range group {
		sums := s.sums(sibling.Statistics)
		weight += sibling.Weight
		spread += *sums.spread
		scatter.AddSym(scatter, sibling.Single.(*student).scatter(sums))
	}
	for _, sibling := range group {
		member := sibling.Single.(*student)
		if parameter == "scale" {
			member.setScale(scatter, weight)
		} else {
			member.Degrees = solveDegrees(-spread / weight)
		}
	}
}

// poolMeans weighs each member's own mean by its precision: (Σ_k P_k·Σu)⁻¹ Σ_k P_k·Σu·y.
func (s *student) poolMeans(group []model.Sibling) {
	width := len(s.Mean)
	total, pull := mat.NewSymDense(width, nil), mat.NewVecDense(width, nil)
	for _, sibling := range group {
		sums, precision := s.sums(sibling.Statistics), sibling.Single.(*student).precision()
		for i := range width {
			for j := range width {
				pull.SetVec(i, pull.AtVec(i)+precision.At(i, j)*sums.firsts[j])
				if j <= i {
					total.SetSym(i, j, total.At(i, j)+precision.At(i, j)**sums.factors)
				}
			}
		}
	}
	var factor mat.Cholesky
	if !factor.Factorize(total) {
		return
	}
	var shift mat.VecDense
	_ = factor.SolveVecTo(&shift, pull) // Features in unlike units give a poor condition, and lose nothing.
	for _, sibling := range group {
		for d, centre := range s.centre {
			sibling.Single.(*student).Mean[d] = centre + shift.AtVec(d)
		}
	}
}
