package mixture

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/stages/gaussian"
)

// noise draws normal rows, of which a share have one gap.
func noise(rows, width int, gapped float64) *model.Data {
	random := chance.NewRandom(1)
	s := data.Set{Features: make([]data.Feature, width), Values: memory.Allocate[float64](rows * width), Gaps: gapped > 0}
	for row := range slices.Chunk(s.Values, width) {
		for d := range row {
			row[d] = random.NormFloat64()
		}
		if random.Float64() < gapped {
			row[random.IntN(width)] = math.NaN()
		}
	}
	return &model.Data{Set: data.NewOrigin(rows).Adopt(s)}
}

// BenchmarkExpect also reports an E-step with each chunk at its quickest, which a busy machine hardly changes.
func BenchmarkExpect(b *testing.B) {
	for _, shape := range []struct {
		covariance              string
		rows, width, components int
	}{
		{gaussian.Full, 1_000_000, 4, 8}, {gaussian.Full, 100_000, 16, 12}, {gaussian.Full, 100_000, 32, 16}, {gaussian.Full, 30_000, 128, 8},
		{gaussian.Diagonal, 1_000_000, 4, 8}, {gaussian.Diagonal, 200_000, 39, 64}, {gaussian.Diagonal, 50_000, 60, 512},
	} {
		for _, gapped := range []float64{0, 0.1, 0.2} {
			b.Run(fmt.Sprint(shape, gapped), func(b *testing.B) {
				arguments := &gmmArguments{Count{Components: shape.components}, gaussian.Arguments{Covariance: shape.covariance}}
				benchmarkExpect(b, arguments, noise(shape.rows, shape.width, gapped))
			})
		}
	}
}

func benchmarkExpect(b *testing.B, arguments *gmmArguments, d *model.Data) {
	space, err := survey.Measure(b.Context(), d.Set)
	if err != nil {
		b.Fatal(err)
	}
	m, err := (&model.Definition{Arguments: arguments}).NewModel(model.Shape{Space: space, Size: 1, Siblings: 1})
	if err != nil {
		b.Fatal(err)
	}
	chunks, statistics := d.Cut(false, true), make([]float64, m.StatisticsSize())
	quickest := slices.Repeat([]float64{math.Inf(1)}, len(chunks))
	for b.Loop() {
		for i, chunk := range chunks {
			start := time.Now()
			if _, err := m.Accumulate(b.Context(), chunk, kernel.Matrix{}, statistics); err != nil {
				b.Fatal(err)
			}
			quickest[i] = min(quickest[i], time.Since(start).Seconds())
		}
	}
	b.ReportMetric(1000*kernel.Sum(quickest), "quickest-ms")
}
