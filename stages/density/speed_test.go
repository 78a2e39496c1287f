package density_test

import (
	"testing"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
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
	for _, block := range []*plugins.Declaration{gaussian.Declaration, density.Bernoulli, density.Poisson, density.Gamma, density.NegativeBinomial, density.StudentT} {
		b.Run(block.Type, func(b *testing.B) {
			arguments, least, random := object{}, 0, chance.NewRandom(1)
			switch block {
			case gaussian.Declaration:
				arguments["covariance"] = "diagonal"
			case density.Gamma:
				least = 1
			}
			rows := make(matrix, 20_000)
			for i := range rows {
				for range 32 {
					rows[i] = append(rows[i], float64(least+random.IntN(2)))
				}
			}
			d := &model.Data{Set: stagetest.Set(rows)}
			space, _ := survey.Measure(b.Context(), d.Set)
			definition := stagetest.Define(b, mixture.Declaration, object{"components": 16, "component": stagetest.Define(b, block, arguments)})
			m, _ := definition.(*model.Definition).NewModel(model.Shape{Space: space, Size: 1, Siblings: 1})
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
