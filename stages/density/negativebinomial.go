package density

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
)

type negativeBinomialArguments struct {
	MeanOn []string `baum:"mean_on" help:"Covariates that the logarithm of the mean follows."`
	model.Sharing
}

func (a *negativeBinomialArguments) Validate() error { return a.Among("mean", "size") }

func (a *negativeBinomialArguments) Covariates([]data.Feature) []data.Covariate {
	return data.Named(a.MeanOn...)
}

func (*negativeBinomialArguments) Measure(s *data.Set) ([]data.Feature, error) {
	return counts.measure("negative binomial", s)
}

func (a *negativeBinomialArguments) NewBank(shape model.Shape) (model.Bank, error) {
	return newRegression(shape, a.Sharing, response{
		location: "mean", link: rateLink, on: a.MeanOn,
		dispersion: "size", least: 1e-6, most: 1e8, // At the upper bound it is a Poisson, which is no spike.
		start: startNegativeBinomial, curve: newNegativeBinomial,
	})
}

// startNegativeBinomial matches the moments, but starts well short of a Poisson, where the likelihood is flat.
func startNegativeBinomial(mean, variance float64) (_, size float64) {
	mean = startingRate(mean)
	return mean, max(0.01, mean*mean/max(variance-mean, mean/4))
}

// log p(x) = log(Γ(x + r) / Γ(r)rˣ) + x log μ − (x + r) log(1 + μ/r) − log x!
type negativeBinomial struct {
	size  float64
	small [tabledRises]rise
	edge  rise // the integral at the last of those
}

const tabledRises = 128

// A rise is log(Γ(x + r) / Γ(r)rˣ), with its first two derivatives along log r. All are 0 in the Poisson limit.
type rise struct{ log, slope, curvature float64 }

func newNegativeBinomial(size float64) curve {
	n := &negativeBinomial{size: size}
	for x := 1; x < len(n.small); x++ {
		j, last := float64(x-1), n.small[x-1]
		share := j / (size + j)
		n.small[x] = rise{last.log + math.Log1p(j/size), last.slope - share, last.curvature + share*(1-share)}
	}
	n.edge = n.integral(tabledRises - 1)
	return n
}

func (n *negativeBinomial) rise(x float64) rise {
	if x < tabledRises {
		return n.small[int(x)]
	}
	return n.largeRise(x)
}

// largeRise sums its terms over j < x by the Euler–Maclaurin formula, past those that are tabled. A difference of
// log Γ would lose all digits near the Poisson limit.
func (n *negativeBinomial) largeRise(x float64) rise {
	total, to, from := n.small[tabledRises-1], n.integral(x), n.edge
	return rise{total.log + to.log - from.log, total.slope + to.slope - from.slope, total.curvature + to.curvature - from.curvature}
}

// integral is ∫f − f/2 + f′/12 − f‴/720 at j, for f = log(1 + j/r).
func (n *negativeBinomial) integral(j float64) rise {
	r, log := n.size, math.Log1p(j/n.size)
	inverse := 1 / (r + j)
	share := j * inverse
	return rise{
		(r+j-0.5)*log - j + inverse/12 - inverse*inverse*inverse/360,
		r*log - j + share/2 - r*inverse*inverse/12,
		r*(log-share) - share*(1-share)/2,
	}
}

// logs returns log(1 + μ/r).
func (n *negativeBinomial) logs(l *line) []float64 {
	ratios := l.scratch.RowRange(0, 1)
	kernel.Affine(ratios, kernel.Repeat(l.exp, 1), 1/n.size, kernel.Zeros(1))
	return l.log1p(ratios.Row(0))
}

func (n *negativeBinomial) score(l *line, scores []float64) {
	logs := n.logs(l)
	for _, t := range l.present {
		x := l.x[t]
		if !isCount(x) {
			scores[t] = impossible
			continue
		}
		scores[t] += n.rise(x).log + x*l.eta[t] - (x+n.size)*logs[t] - logFactorial(x)
	}
}

func (n *negativeBinomial) slopes(l *line) {
	r, logs := n.size, n.logs(l)
	for _, t := range l.weighty {
		x, mean := l.x[t], l.exp[t]
		rise, inverse := n.rise(x), 1/(r+mean)
		share, rest := mean*inverse, r*inverse
		information := (x + r) * share * rest
		l.alongEta(t, rest*(x-mean), information)
		l.alongDispersion(t, rise.slope-r*logs[t]+(x+r)*share, r*logs[t]-2*r*share+information-rise.curvature)
	}
}

func (n *negativeBinomial) law(o outcome) law.Law { return law.Counts{Law: failures{o.exp, n.size}} }

func (n *negativeBinomial) draw(o outcome, random *rand.Rand) float64 {
	return drawCount(drawGamma(n.size, o.exp/n.size, random), random)
}

// failures is the law of a negative binomial count.
type failures struct{ mean, size float64 }

func (f failures) Mean() float64 { return f.mean }

func (f failures) CDF(x float64) float64 {
	if x < 0 {
		return 0
	}
	return mathext.RegIncBeta(f.size, min(x, 1e100)+1, f.size/(f.size+f.mean))
}

func (f failures) Survival(x float64) float64 {
	if x < 0 {
		return 1
	}
	return mathext.RegIncBeta(min(x, 1e100)+1, f.size, f.mean/(f.size+f.mean))
}
