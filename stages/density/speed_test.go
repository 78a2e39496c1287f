package density_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/stages/density"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/hmm"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/mixture"
)

// BenchmarkEStep times a mixture of 16 components on 20,000 rows of 32 features.
func BenchmarkEStep(b *testing.B) {
	coin := func(r *rand.Rand) float64 { return float64(r.IntN(2)) }
	count := func(r *rand.Rand) float64 { return math.Floor(10 * r.ExpFloat64()) }
	positive, z := (*rand.Rand).ExpFloat64, []string{"z"}
	for _, c := range []struct {
		name      string
		block     *plugins.Declaration
		arguments object
		draw      func(*rand.Rand) float64
	}{
		{"gaussian", gaussian.Declaration, object{"covariance": "diagonal"}, coin},
		{"bernoulli", density.Bernoulli, object{}, coin},
		{"poisson", density.Poisson, object{}, count},
		{"gamma", density.Gamma, object{}, positive},
		{"binomial", density.Binomial, object{"trials": 500}, count},
		{"lognormal", density.Lognormal, object{}, positive},
		{"beta", density.Beta, object{}, (*rand.Rand).Float64},
		{"von_mises", density.VonMises, object{}, (*rand.Rand).Float64},
		{"negative_binomial_of_hundreds", density.NegativeBinomial, object{}, func(r *rand.Rand) float64 { return math.Floor(500 * r.ExpFloat64()) }},
		{"negative_binomial_of_coins", density.NegativeBinomial, object{}, coin},
		{"negative_binomial", density.NegativeBinomial, object{}, count},
		{"weibull", density.Weibull, object{}, positive},
		{"gaussian_full", gaussian.Declaration, object{"covariance": "full"}, coin},
		{"student_t", density.StudentT, object{}, coin},
		{"gaussian_on", gaussian.Declaration, object{"covariance": "diagonal", "mean_on": z}, coin},
		{"weibull_on", density.Weibull, object{"scale_on": z}, positive},
		{"bernoulli_on", density.Bernoulli, object{"probability_on": z}, coin},
		{"poisson_on", density.Poisson, object{"rate_on": z}, count},
		{"gamma_on", density.Gamma, object{"mean_on": z}, positive},
		{"negative_binomial_on", density.NegativeBinomial, object{"mean_on": z}, count},
	} {
		b.Run(c.name, func(b *testing.B) {
			component := stagetest.Define(b, c.block, c.arguments)
			timeEStep(b, stagetest.Define(b, mixture.Declaration, object{"components": 16, "component": component}), 32, c.draw)
		})
	}
}

// BenchmarkNarrowEStep times four components or states on 20,000 rows of one feature.
func BenchmarkNarrowEStep(b *testing.B) {
	define := func(d *plugins.Declaration, arguments object) any { return stagetest.Define(b, d, arguments) }
	mix := func(component any) any {
		return define(mixture.Declaration, object{"components": 4, "component": component})
	}
	normal, z := define(gaussian.Declaration, object{"covariance": "diagonal"}), []string{"z"}
	for _, c := range []struct {
		name  string
		model any
	}{
		{"gaussian", mix(normal)},
		{"poisson", mix(define(density.Poisson, object{}))},
		{"negative_binomial", mix(define(density.NegativeBinomial, object{}))},
		{"zero_inflated", mix(define(density.ZeroInflated, object{"density": define(density.Poisson, object{})}))},
		{"poisson_on", mix(define(density.Poisson, object{"rate_on": z}))},
		{"weights_on", define(mixture.Declaration, object{"components": 4, "component": normal, "weights_on": z})},
		{"hmm", define(hmm.Declaration, object{"states": 4, "emission": normal})},
		{"transitions_on", define(hmm.Declaration, object{"states": 4, "emission": normal, "transitions_on": z})},
	} {
		b.Run(c.name, func(b *testing.B) {
			timeEStep(b, c.model, 1, func(r *rand.Rand) float64 { return math.Floor(4 * r.ExpFloat64()) })
		})
	}
}

func timeEStep(b *testing.B, definition any, features int, draw func(*rand.Rand) float64) {
	rows, random := make(matrix, 20_000), chance.NewRandom(1)
	for i := range rows {
		for range features {
			rows[i] = append(rows[i], draw(random))
		}
		rows[i] = append(rows[i], random.NormFloat64())
	}
	d := &model.Data{Set: stagetest.Set(rows, data.Named("z")...)}
	space, _ := survey.Measure(b.Context(), d.Set)
	m, err := definition.(*model.Definition).NewModel(model.Shape{Space: space, Size: 1, Siblings: 1})
	if err != nil {
		b.Fatal(err)
	}
	statistics, chunks := make([]float64, m.StatisticsSize()), d.Cut(definition.(*model.Definition).Type == "hmm", true)
	for b.Loop() {
		for _, chunk := range chunks {
			if _, err := m.Accumulate(b.Context(), chunk, kernel.Matrix{}, statistics); err != nil {
				b.Fatal(err)
			}
		}
	}
}
