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
		location: "mean", link: rateLink, on: a.MeanOn, tabled: true,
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
	size float64
	// The rise, log(Γ(x + r) / Γ(r)rˣ), and its first two derivatives along log r. All are 0 in the Poisson limit.
	rise, slope, curvature [tabledCounts]float64
}

func newNegativeBinomial(size float64) curve {
	n := &negativeBinomial{size: size}
	for j := range tabledCounts - 1 {
		share := float64(j) / (size + float64(j))
		n.rise[j+1] = n.rise[j] + math.Log1p(float64(j)/size)
		n.slope[j+1] = n.slope[j] - share
		n.curvature[j+1] = n.curvature[j] + share*(1-share)
	}
	return n
}

func (*negativeBinomial) open(l *line) {
	l.openCounts(countsTo(tabledCounts - 1))
	for t, x := range l.x {
		l.places[t] = int(min(x, tabledCounts-1))
	}
}

// An integral is ∫f − f/2 + f′/12 − f‴/720 at j, for f = log(1 + j/r), or a derivative of that along log r.
type integral func(r, j, f float64) float64

func riseIntegral(r, j, f float64) float64 {
	inverse := 1 / (r + j)
	return (r+j-0.5)*f - j + inverse*(1.0/12-inverse*inverse*(1.0/360))
}

func slopeIntegral(r, j, f float64) float64 {
	inverse := 1 / (r + j)
	return r*f - j + inverse*(j/2-r*inverse*(1.0/12))
}

func curvatureIntegral(r, j, f float64) float64 {
	share := j / (r + j)
	return r*(f-share) - share*(1-share)/2
}

// lookUp gives a table's entry for each count. Past the table, it sums the terms over j < x by the Euler–Maclaurin
// formula. A difference of log Γ would lose all digits near the Poisson limit.
func (n *negativeBinomial) lookUp(l *line, table *[tabledCounts]float64, beyond integral) []float64 {
	found := l.blank()
	for t, place := range l.places[:len(found)] {
		found[t] = table[uint(place)%tabledCounts]
	}
	if len(l.large) == 0 {
		return found
	}
	const last = tabledCounts - 1
	edge, logs := beyond(n.size, last, math.Log1p(last/n.size)), l.log1p(l.affine(0, 1/n.size, l.x))
	for _, t := range l.large {
		found[t] += beyond(n.size, l.x[t], logs[t]) - edge
	}
	return found
}

func (n *negativeBinomial) score(l *line, eta []float64) []float64 {
	logs := l.log1p(l.affine(0, 1/n.size, l.exp(eta)))
	rising := l.timesPlus(l.x, eta, n.lookUp(l, &n.rise, riseIntegral))
	return l.timesPlus(l.affine(-n.size, -1, l.x), logs, rising)
}

func (n *negativeBinomial) slopes(l *line, eta []float64) slopes {
	r, means := n.size, l.exp(eta)
	ratios := l.affine(0, 1/r, means)
	logs, rests := l.log1p(ratios), l.over(kernel.Ones, l.affine(1, 1, ratios))
	shares := l.times(ratios, rests) // μ/(r + μ)
	pulls := l.times(l.affine(r, 1, l.x), shares)
	information := l.times(pulls, rests)
	bends := l.mix(0, 1, information, -1, n.lookUp(l, &n.curvature, curvatureIntegral))
	return slopes{
		eta:                   l.times(rests, l.mix(0, 1, l.x, -1, means)),
		etaInformation:        information,
		dispersion:            l.mix(0, 1, l.mix(0, 1, pulls, -r, logs), 1, n.lookUp(l, &n.slope, slopeIntegral)),
		dispersionInformation: l.mix(0, r, l.mix(0, 1, logs, -2, shares), 1, bends),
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
