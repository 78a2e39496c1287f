package hmm_test

import (
	"math"
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// A workload is a shape of model and data. Without features the HMM is discrete.
type workload struct {
	name                      string
	states, features, symbols int
	lengths                   []int
	leftToRight               bool
}

func equal(count, length int) []int { return slices.Repeat([]int{length}, count) }

func uneven(count int) (lengths []int) {
	r := chance.NewRandom(1)
	for range count {
		lengths = append(lengths, 1+int(100*math.Exp(1.3*r.NormFloat64())))
	}
	return lengths
}

var workloads = []workload{
	{"genome", 4, 0, 4, equal(1, 2_000_000), false},
	{"words", 8, 0, 256, equal(8000, 50), true},
	{"dense", 64, 0, 500, equal(500, 200), false},
	{"even", 8, 13, 0, equal(1000, 200), false},
	{"uneven", 8, 13, 0, uneven(200), false},
	{"uneven-many", 8, 13, 0, uneven(2000), false},
	{"long", 8, 13, 0, equal(1, 200_000), false},
	{"onward-short", 8, 13, 0, equal(1000, 200), true},
	{"onward-long", 8, 13, 0, equal(1, 200_000), true},
	{"onward-few", 8, 13, 0, equal(10, 20_000), true},
	{"512-short", 512, 0, 100, equal(192, 100), false},
	{"512-long", 512, 0, 100, equal(1, 19_200), false},
	{"512-longer", 512, 0, 100, equal(1, 100_000), false},
	{"small-107", 3, 1, 0, equal(1, 107), false},
	{"small-6000", 3, 1, 0, equal(1, 6000), false},
	{"small-10000", 8, 2, 0, equal(1, 10_000), false},
	{"small-20x300", 4, 0, 6, equal(20, 300), false},
	{"small-100x200", 16, 2, 0, equal(100, 200), false},
}

// draw returns a sticky chain whose states overlap, and rows drawn from it.
func (w workload) draw(b *testing.B) (*model.Trained, *model.Data) {
	r, arguments := chance.NewRandom(0), object{"states": w.states}
	h := randomReference(r, w.states, 0, 1)
	var emissions []any
	for i, row := range h.transitions {
		stay := 0.9
		if w.leftToRight {
			stay = 1 - float64(w.states)/float64(w.lengths[0])
			clear(row)
			row[min(i+1, w.states-1)], h.initial[i] = 1, float64(1-min(i, 1))
		}
		for j := range row {
			row[j] *= 1 - stay
		}
		row[i] += stay
		mean := make([]float64, w.features)
		for d := range mean {
			mean[d] = r.NormFloat64()
		}
		if w.features == 0 {
			emissions = append(emissions, distribution(r, w.symbols, 0))
		} else {
			emissions = append(emissions, object{"mean": mean, "covariance": kernel.Ones[:w.features]})
		}
	}
	if w.features == 0 {
		arguments["alphabet"] = w.symbols
	} else {
		arguments["emission"] = define(b, "gaussian", object{"covariance": "diagonal"})
	}
	arguments["initialization"] = object{"initial": h.initial, "transitions": h.transitions, "emissions": emissions}
	trained := must(define(b, "hmm", arguments).For(nil))
	m, set := must(trained.Model()), data.Set{Features: trained.Features, Starts: []int32{0}}
	for _, length := range w.lengths {
		values := make([]float64, length*len(set.Features))
		check(b, estimator.DrawGiven(m, 0, r, nil, values, make([]int64, length)))
		set.Values = append(set.Values, values...)
		set.Starts = append(set.Starts, int32(len(set.Values)/len(set.Features)))
	}
	return trained, &model.Data{Set: data.NewOrigin(len(set.Values) / len(set.Features)).Adopt(set)}
}

func BenchmarkPasses(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			trained, d := w.draw(b)
			m, chunks := must(trained.Model()), d.Cut(true, true)
			statistics, path, posteriors := make([]float64, m.StatisticsSize()), make([]int64, d.Rows()), columns(w.states, d.Rows())
			time := func(name string, pass func(*model.Chunk) (float64, error)) {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						for _, chunk := range chunks {
							must(pass(chunk))
						}
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*d.Rows()), "ns/row")
				})
			}
			decode := func(dst estimator.Decoding) func(*model.Chunk) (float64, error) {
				return func(c *model.Chunk) (float64, error) { return m.(estimator.Decoder).Decode(b.Context(), c, &dst) }
			}
			time("expect", func(c *model.Chunk) (float64, error) {
				return m.Accumulate(b.Context(), c, kernel.Matrix{}, statistics)
			})
			time("posterior", decode(estimator.Decoding{Posteriors: posteriors}))
			time("filter", decode(estimator.Decoding{Posteriors: posteriors, Filtered: true}))
			scores := kernel.NewMatrix(1, d.Rows())
			time("scores", func(c *model.Chunk) (float64, error) { return 0, m.Score(b.Context(), c, scores) })
			time("viterbi", decode(estimator.Decoding{Path: path}))
		})
	}
}
