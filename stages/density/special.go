package density

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

func logGamma(x float64) float64 {
	log, _ := math.Lgamma(x)
	return log
}

var smallLogFactorials = func() (logs [1024]float64) {
	for n := range logs {
		logs[n] = logGamma(float64(n + 1))
	}
	return logs
}()

func logFactorial(count float64) float64 {
	if count < float64(len(smallLogFactorials)) {
		return smallLogFactorials[int(count)]
	}
	return logGamma(count + 1)
}

// digamma is ψ, the slope of log Γ.
func digamma(x float64) float64 { return mathext.Digamma(x) }

// trigamma is the slope of ψ.
func trigamma(x float64) float64 { return mathext.Zeta(2, x) }

// scaledBessel is exp(−x)·Iₙ(x), for the modified Bessel functions of order 0 and 1: by the power series, or for large
// x by the asymptotic one.
func scaledBessel(n, x float64) (sum float64) {
	if x < 30 {
		for k, term := 1.0, math.Pow(x/2, n); term > 1e-17*sum; k++ {
			sum += term
			term *= x * x / (4 * k * (k + n))
		}
		return sum * math.Exp(-x)
	}
	for k, term := 1.0, 1.0; math.Abs(term) > 1e-17; k++ {
		sum += term
		term *= ((2*k-1)*(2*k-1) - 4*n*n) / (8 * k * x)
	}
	return sum / math.Sqrt(2*math.Pi*x)
}
