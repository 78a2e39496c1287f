package law

import (
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// Poisson is the law of counts at some rate.
func Poisson(rate float64) Law { return Counts{poisson{distuv.Poisson{Lambda: rate}}} }

type poisson struct{ distuv.Poisson }

// Survival is exact in the upper tail, where gonum's is 1 − CDF.
func (p poisson) Survival(x float64) float64 {
	if x < 0 {
		return 1
	}
	return mathext.GammaIncReg(x+1, p.Lambda)
}
