package density

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// log p(x) = x log λ − λ − log x!
type poisson struct {
	separable
	Rate []float64 `baum:"rate"`
	logs []float64
}

var smallLogFactorials = func() (logs [256]float64) {
	for n := range logs {
		logs[n], _ = math.Lgamma(float64(n + 1))
	}
	return logs
}()

func (p *poisson) reset(space *model.Space) { p.Rate = slices.Repeat([]float64{1}, space.Width()) }
func (p *poisson) StatisticsSize() int      { return 2 * len(p.Rate) }

func (p *poisson) Prepare() error {
	p.logs = mapped(p.Rate, math.Log)
	return within("rate", p.Rate, 1e-300, 1e100)
}

// Initialize keeps clear of 0, from which EM would hardly move.
func (p *poisson) Initialize(mean, _ []float64) {
	p.Rate = mapped(mean, func(rate float64) float64 { return max(0.05, rate) })
}

func (p *poisson) LogDensity(x []float64) float64 {
	return sumOver(x, func(d int, count float64) float64 {
		if count < 0 || count != math.Trunc(count) {
			return math.Inf(-1)
		}
		if count < float64(len(smallLogFactorials)) {
			return count*p.logs[d] - p.Rate[d] - smallLogFactorials[int(count)]
		}
		// With Stirling's series for log x!, the large terms cancel before they are rounded.
		excess, logRatio := p.Rate[d]-count, p.logs[d]-math.Log(count)
		if math.Abs(excess) < count/2 {
			logRatio = math.Log1p(excess / count)
		}
		return count*logRatio - excess - math.Log(2*math.Pi*count)/2 - (1-1/(30*count*count))/(12*count)
	})
}

func (*poisson) Accumulate(x []float64, weight float64, statistics []float64) {
	addMeans(x, weight, statistics)
}

func (p *poisson) Maximize(statistics []float64, _ float64) {
	setMeans(p.Rate, statistics, rare, 1e100)
}

func (p *poisson) Free() []parameter.Number { return parameter.Log(rare, 1e100).Each(p.Rate) }

func (p *poisson) Gradient(dst, statistics []float64, _ float64) {
	setExcesses(dst, statistics, p.Rate)
}

func (p *poisson) Draw(random *rand.Rand, x []float64) {
	for d, rate := range p.Rate {
		x[d] = distuv.Poisson{Lambda: rate, Src: random}.Rand()
	}
}
