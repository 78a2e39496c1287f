package partition_test

import (
	"math"
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/partition"
	"github.com/baum-pipelines/baum/plugins/plugintest"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/hmm"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func rowsOf(count, width int, value func(row, d int) float64) model.Group {
	set := data.Set{Features: make([]data.Feature, width)}
	for at := range count * width {
		set.Values = append(set.Values, value(at/width, at%width))
	}
	return model.Group{Data: &model.Data{Set: data.NewOrigin(count).Adopt(set)}, Rows: partition.Count(count)}
}

// The rows are two groups, in stretches of 100. Each method is given groups that differ only in what it looks at.
func TestEachMethodFindsItsKindOfGroups(t *testing.T) {
	r := chance.NewRandom(1)
	side := func(row int) float64 { return float64(row / 100 % 2) }
	along := 0.0
	for method, g := range map[string]model.Group{
		partition.KMeans: rowsOf(2000, 2, func(row, d int) float64 { return (6*side(row) + r.NormFloat64()) * math.Pow(1e6, float64(d)) }),
		partition.Whitened: rowsOf(2000, 2, func(row, d int) float64 {
			if d == 0 {
				along = 20 * r.NormFloat64()
			}
			return along + float64(d)*(8*side(row)+r.NormFloat64())
		}),
		partition.Salient: rowsOf(2000, 30, func(row, d int) float64 { return float64(d/29)*6*side(row) + r.NormFloat64() }),
		partition.Radii:   rowsOf(2000, 20, func(row, _ int) float64 { return (1 + 3*side(row)) * r.NormFloat64() }),
		partition.Levels:  rowsOf(2000, 1, func(row, _ int) float64 { return 1.5*side(row) + r.NormFloat64() }),
		partition.Swings:  rowsOf(2000, 1, func(row, _ int) float64 { return (1 + 4*side(row)) * r.NormFloat64() }),
	} {
		most := 0
		for seed := range uint64(3) { // A search tries each more than once.
			parts, agreeing := must(partition.Divide(t.Context(), g, 2, method, chance.NewRandom(seed))), 0
			for k, part := range parts {
				for _, row := range part.Rows {
					agreeing += 1 - (k ^ int(side(row)))
				}
			}
			most = max(most, agreeing, 2000-agreeing)
		}
		if most < 1840 {
			t.Errorf("%s puts %d of 2000 rows with their group", method, most)
		}
	}
}

// Three symbols under two states have eight paths, whose posterior is known in closed form.
func TestDrawnPathsFollowTheJointPosterior(t *testing.T) {
	const sequences = 20_000
	initial, moves, emits := []float64{0.6, 0.4}, [][]float64{{0.9, 0.1}, {0.3, 0.7}}, [][]float64{{0.8, 0.2}, {0.3, 0.7}}
	definition := must(plugintest.Define(hmm.Declaration, map[string]any{"states": 2, "alphabet": 2,
		"initialization": map[string]any{"initial": initial, "transitions": moves, "emissions": emits}}))
	g := rowsOf(3*sequences, 1, func(row, _ int) float64 { return float64(row % 3 % 2) })
	for i := range int32(sequences + 1) {
		g.Starts = append(g.Starts, 3*i)
	}
	path := must(partition.Draw(t.Context(), must(must(definition.For(nil)).Model()).(estimator.Decoder), g.Data, true, chance.NewRandom(1)))
	drawn, exact := make([]float64, 8), make([]float64, 8)
	for z := range slices.Chunk(path.States, 3) {
		drawn[4*z[0]+2*z[1]+z[2]] += 1.0 / sequences
	}
	for i := range exact {
		a, b, c := i/4, i/2%2, i%2
		exact[i] = initial[a] * emits[a][0] * moves[a][b] * emits[b][1] * moves[b][c] * emits[c][0]
	}
	for i, want := range chance.Normalized(exact) {
		if math.Abs(drawn[i]-want) > 0.01 {
			t.Errorf("path %03b was drawn %.3f of the time, not %.3f", i, drawn[i], want)
		}
	}
}

func TestMergingUndoesTheSplitsThatTheDataDoesNotWant(t *testing.T) {
	for _, sequential := range []bool{false, true} {
		r := chance.NewRandom(2)
		g := rowsOf(3000, 1, func(row, _ int) float64 { return 3*float64(row/50%3) + r.NormFloat64() })
		path := partition.Path{Data: g.Data, Count: 3, Sequential: sequential}
		for row := range 3000 {
			path.States = append(path.States, row/50%3)
		}
		want := slices.Clone(path.States)
		must(0, path.Split(t.Context(), map[int]string{0: partition.Shares, 2: partition.Shares}, r))
		if path.Count != 5 || slices.Max(path.States) != 4 {
			t.Fatalf("the splits left %d states", path.Count)
		}
		shape := model.Shape{Space: must(survey.Measure(t.Context(), g.Set)), Siblings: 1}
		must(0, path.Merge(t.Context(), 3, func(members int) (model.Model, error) {
			shape.Size = members
			return must(plugintest.Define(gaussian.Declaration, nil)).NewModel(shape)
		}, r))
		if !slices.Equal(path.States, want) {
			t.Errorf("other states were merged, with sequential = %v", sequential)
		}
	}
}
