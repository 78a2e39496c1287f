package density

import (
	"cmp"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

type betaArguments struct{ model.Sharing }

func (a *betaArguments) Validate() error { return a.Among("alpha", "beta") }

func (*betaArguments) Measure(s *data.Set) ([]data.Feature, error) {
	return support{isShare, "numbers above 0 and under 1"}.measure("beta", s)
}

func (a *betaArguments) NewBank(shape model.Shape) (model.Bank, error) {
	return a.Bank(shape, func() model.Single {
		return &beta{newExponential(shape, 2, expandShare).byLines(shares, expandShares), each(shape, 1), each(shape, 1)}
	})
}

func isShare(x float64) bool { return x > 0 && x < 1 }

func expandShare(x float64) (log, logRest, base float64) {
	if !isShare(x) {
		return 0, 0, impossible
	}
	return math.Log(x), math.Log1p(-x), 0
}

var shares = span{least: leastNormal, most: math.Nextafter(1, 0), harmless: 0.5}

func expandShares(x, logRests, _ []float64) {
	kernel.Mix(logRests, 1, -1, x, 0, x)
	kernel.Log(logRests, logRests)
	for t, v := range x {
		logRests[t] += 1 - (1 - v) - v // what rounding took from 1 − x
	}
	kernel.Log(x, x)
}

// log p(x) = (α − 1) log x + (β − 1) log(1 − x) − log B(α, β)
type beta struct {
	exponential
	Alpha []float64 `baum:"alpha"`
	Beta  []float64 `baum:"beta"`
}

// mostBeta bounds the smaller of α and β. Only a spike has both so large.
const mostBeta = 1e6

func (b *beta) Prepare() error {
	if err := cmp.Or(within("alpha", b.Alpha, 1e-100, 1e200), within("beta", b.Beta, 1e-100, 1e200)); err != nil {
		return err
	}
	for d, alpha := range b.Alpha {
		b.setCoefficients(d, -mathext.Lbeta(alpha, b.Beta[d]), alpha-1, b.Beta[d]-1)
	}
	return nil
}

func (b *beta) Maximize(statistics []float64, _ float64) {
	b.eachMean(statistics, func(d int, log, logRest float64) { b.Alpha[d], b.Beta[d] = solveBeta(log, logRest) })
}

// solveBeta solves ψ(α) − ψ(α + β) = mean log x, and likewise for β and 1 − x, by Newton's method. It starts from the
// solution for ψ(y) ≈ log(y − ½).
func solveBeta(log, logRest float64) (alpha, beta float64) {
	smaller := math.Exp(min(log, logRest))
	gap, leastGap := -math.Expm1(max(log, logRest))-smaller, smaller/(2*mostBeta)
	alpha = 0.5 + math.Exp(log)/(2*max(gap, leastGap))
	beta = 0.5 + math.Exp(logRest)/(2*max(gap, leastGap))
	for i := 0; i < 60 && gap > leastGap; i++ {
		both, cross := digamma(alpha+beta), trigamma(alpha+beta)
		slopeA, slopeB := log+both-digamma(alpha), logRest+both-digamma(beta)
		curveA, curveB := trigamma(alpha)-cross, trigamma(beta)-cross
		determinant := curveA*curveB - cross*cross
		if !(determinant > 0) {
			break
		}
		stepA, stepB := (curveB*slopeA+cross*slopeB)/determinant, (cross*slopeA+curveA*slopeB)/determinant
		alpha, beta = clamp(alpha+stepA, alpha/2, alpha*2), clamp(beta+stepB, beta/2, beta*2)
		if math.Abs(stepA) < 1e-9*alpha && math.Abs(stepB) < 1e-9*beta {
			break
		}
	}
	return alpha, beta
}

func (b *beta) Collapsed() bool {
	for d, alpha := range b.Alpha {
		if min(alpha, b.Beta[d]) > 0.999*mostBeta {
			return true
		}
	}
	return false
}

func (b *beta) Free() []parameter.Number {
	link := parameter.Log(1e-6, 1e12)
	return append(parameter.Named("alpha", link.Each(b.Alpha)...), parameter.Named("beta", link.Each(b.Beta)...)...)
}

func (b *beta) Gradient(dst, statistics []float64, _ float64) {
	for d, alpha := range b.Alpha {
		sums, both := b.of(d, statistics), digamma(alpha+b.Beta[d])
		dst[d] = alpha * (sums[1] + sums[0]*(both-digamma(alpha)))
		dst[len(b.Alpha)+d] = b.Beta[d] * (sums[2] + sums[0]*(both-digamma(b.Beta[d])))
	}
}

func (b *beta) Law(d int) law.Law { return distuv.Beta{Alpha: b.Alpha[d], Beta: b.Beta[d]} }

func (b *beta) Draw(random *rand.Rand, x []float64) {
	for d, alpha := range b.Alpha {
		part, rest := drawGamma(alpha, 1, random), drawGamma(b.Beta[d], 1, random)
		x[d] = clamp(part/(part+rest), 1e-300, math.Nextafter(1, 0))
	}
}
