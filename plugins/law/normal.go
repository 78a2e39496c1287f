package law

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
)

// A Normal is the law of one feature of a Gaussian.
type Normal struct {
	Centre  float64 // the mean, given the row's covariates and the rows before it
	Feature int     // among the joint's
	Joint
}

// A Joint is how a Gaussian's features vary together, within a row and along rows. It shares the model's arrays.
type Joint struct {
	Features   []data.Feature
	Covariance []float64 // the whole matrix, or only its diagonal
	// Lags has a row for each feature: the coefficients of the last row's features, then those of the row before that,
	// and so on. It is empty without autoregression.
	Lags kernel.Matrix
}

// At returns the covariance of two features.
func (j Joint) At(a, b int) float64 {
	switch width := len(j.Features); {
	case len(j.Covariance) == width*width:
		return j.Covariance[a*width+b]
	case a == b:
		return j.Covariance[a]
	}
	return 0
}

func (n Normal) scaled(x float64) float64 {
	return (x - n.Centre) / math.Sqrt(2*n.At(n.Feature, n.Feature))
}

// CDF implements [Law].
func (n Normal) CDF(x float64) float64 { return math.Erfc(-n.scaled(x)) / 2 }

// Survival implements [Law].
func (n Normal) Survival(x float64) float64 { return math.Erfc(n.scaled(x)) / 2 }

// Mean implements [Law].
func (n Normal) Mean() float64 { return n.Centre }
