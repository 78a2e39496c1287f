package stages_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages"
)

type object = map[string]any

var registry = stages.All()

// An outcome is a stage's product with its results.
type outcome struct {
	product trees.Product
	results object
}

func try(t testing.TB, kind, name string, arguments object) (outcome, error) {
	product, results, err := registry.Call(t.Context(), contract.Unobserved{}, kind, name, arguments)
	return outcome{product, results}, err
}

func run(t testing.TB, kind, name string, arguments object) outcome {
	t.Helper()
	o, err := try(t, kind, name, arguments)
	if err != nil {
		t.Fatalf("%s %s: %v", kind, name, err)
	}
	return o
}

func define(t testing.TB, name string, arguments object) trees.Product {
	t.Helper()
	return run(t, "model", name, arguments).product
}

func (o outcome) number(name string) float64 { return o.results[name].(float64) }

func (o outcome) column(name string) *data.Column { return o.product.(*data.Table).Find(name) }

func (o outcome) side(name string) *data.Set {
	product, _ := o.results[name].(*trees.Reference).Load()
	return product.(*data.Set)
}

func as[T any](t testing.TB, tree any) (value T) {
	t.Helper()
	if err := trees.Bind(tree, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// A table is data in its plainest form.
type table struct {
	rows    [][]float64
	labels  []int // -1 for none
	weights []float64
	lengths []int
}

func (tb table) set() *data.Set {
	s := data.Set{Values: slices.Concat(tb.rows...)}
	for d := range tb.rows[0] {
		s.Features = append(s.Features, data.Feature{Name: fmt.Sprint("x", d)})
	}
	s.Gaps = slices.ContainsFunc(s.Values, math.IsNaN)
	for i, length := range tb.lengths {
		if i == 0 {
			s.Starts = []int32{0}
		}
		s.Starts = append(s.Starts, s.Starts[i]+int32(length))
	}
	origin := data.NewOrigin(len(tb.rows))
	origin.Weights = tb.weights
	if tb.labels != nil {
		c := data.NewColumn("label", data.Type{Kind: data.Integer}, len(tb.labels))
		for i, label := range tb.labels {
			c.Integers[i] = int64(label)
			if label < 0 {
				c.Integers[i] = data.Null
			}
		}
		origin.SetLabel(c)
	}
	return origin.Adopt(s)
}

func (tb table) mapped(change func(d int, v float64) float64) table {
	rows := tb.rows
	tb.rows = make([][]float64, len(rows))
	for i, row := range rows {
		for d, v := range row {
			tb.rows[i] = append(tb.rows[i], change(d, v))
		}
	}
	return tb
}

// blobs draws labelled clusters, in runs of one class if length is above 1.
func blobs(r *rand.Rand, units, length, width, classes int) (tb table) {
	centres := make([]float64, 2*classes*width)
	for i := range centres {
		centres[i] = 2 * r.NormFloat64()
	}
	for unit := range units {
		class, count := unit%classes, 1+r.IntN(length)
		for range count {
			row := slices.Clone(centres[(2*class+r.IntN(2))*width:][:width])
			for d := range row {
				row[d] += r.NormFloat64()
			}
			tb.rows, tb.labels = append(tb.rows, row), append(tb.labels, class)
		}
		if length > 1 {
			tb.lengths = append(tb.lengths, count)
		}
	}
	return tb
}

func eachSeed(t *testing.T, count int, test func(t *testing.T, r *rand.Rand)) {
	t.Helper()
	for seed := range count {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, chance.NewRandom(uint64(seed))) })
	}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= tolerance*max(1, math.Abs(want))) {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func numbersIn(tree any) []float64 {
	return slices.Concat(append(trees.Leaves[[]float64](tree), trees.Leaves[float64](tree))...)
}

func allNear(t *testing.T, what string, got, want any, tolerance float64) {
	t.Helper()
	a, b := numbersIn(trees.Of(got)), numbersIn(trees.Of(want))
	if len(a) != len(b) || len(a) == 0 {
		t.Fatalf("%s has %d numbers, want %d", what, len(a), len(b))
	}
	for i := range a {
		near(t, fmt.Sprintf("%s, number %d,", what, i), a[i], b[i], tolerance)
	}
}
