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
		{"negative_binomial_of_coins", density.NegativeBinomial, object{}, coin},
		{"negative_binomial", density.NegativeBinomial, object{}, count},
		{"weibull", density.Weibull, object{}, positive},
		{"student_t", density.StudentT, object{}, coin},
		{"bernoulli_on", density.Bernoulli, object{"probability_on": z}, coin},
		{"poisson_on", density.Poisson, object{"rate_on": z}, count},
		{"gamma_on", density.Gamma, object{"mean_on": z}, positive},
		{"negative_binomial_on", density.NegativeBinomial, object{"mean_on": z}, count},
	} {
		b.Run(c.name, func(b *testing.B) {
			rows, random := make(matrix, 20_000), chance.NewRandom(1)
			for i := range rows {
				for range 32 {
					rows[i] = append(rows[i], c.draw(random))
				}
				rows[i] = append(rows[i], random.NormFloat64())
			}
			d := &model.Data{Set: stagetest.Set(rows, data.Named(z...)...)}
			space, _ := survey.Measure(b.Context(), d.Set)
			definition := stagetest.Define(b, mixture.Declaration, object{"components": 16, "component": stagetest.Define(b, c.block, c.arguments)})
			m, err := definition.(*model.Definition).NewModel(model.Shape{Space: space, Size: 1, Siblings: 1})
			if err != nil {
				b.Fatal(err)
			}
			statistics, chunks := make([]float64, m.StatisticsSize()), d.Cut(false, true)
			for b.Loop() {
				for _, chunk := range chunks {
					if _, err := m.Accumulate(b.Context(), chunk, kernel.Matrix{}, statistics); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
