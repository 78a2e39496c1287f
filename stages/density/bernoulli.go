package density

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// log p(x) = x log p + (1 − x) log(1 − p)
type bernoulli struct {
	separable
	Probability []float64 `baum:"probability"`
	logs        [2][]float64
}

func (b *bernoulli) reset(space *model.Space) {
	b.Probability = slices.Repeat([]float64{0.5}, space.Width())
}
func (b *bernoulli) StatisticsSize() int { return 2 * len(b.Probability) }

func (b *bernoulli) Prepare() error {
	b.logs = [2][]float64{mapped(b.Probability, func(p float64) float64 { return math.Log1p(-p) }), mapped(b.Probability, math.Log)}
	return within("probability", b.Probability, 0, 1)
}

// Initialize keeps clear of 0 and 1, from which EM would hardly move.
func (b *bernoulli) Initialize(mean, _ []float64) {
	b.Probability = mapped(mean, func(p float64) float64 { return max(0.02, min(0.98, p)) })
}

func (b *bernoulli) LogDensity(x []float64) float64 {
	return sumOver(x, func(d int, v float64) float64 {
		if v != 0 && v != 1 {
			return math.Inf(-1)
		}
		return b.logs[int(v)][d]
	})
}

func (*bernoulli) Accumulate(x []float64, weight float64, statistics []float64) {
	addMeans(x, weight, statistics)
}

func (b *bernoulli) Maximize(statistics []float64, _ float64) {
	setMeans(b.Probability, statistics, rare, 1-rare)
}

func (b *bernoulli) Free() []parameter.Number { return parameter.Logit(rare).Each(b.Probability) }

func (b *bernoulli) Gradient(dst, statistics []float64, _ float64) {
	setExcesses(dst, statistics, b.Probability)
}

func (b *bernoulli) Draw(random *rand.Rand, x []float64) {
	for d, p := range b.Probability {
		x[d] = 0
		if random.Float64() < p {
			x[d] = 1
		}
	}
}
