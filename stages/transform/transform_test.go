package transform_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/transform"
)

type object = map[string]any

var (
	registry = plugins.Registry{transform.Standardize, transform.PCA, transform.MFCC, transform.Deltas, transform.Quantize}
	gap      = math.NaN()
)

func newSet(width int, values []float64, columns ...*data.Column) *data.Set {
	s := data.Set{Values: values, Gaps: slices.ContainsFunc(values, math.IsNaN)}
	for d := range width {
		s.Features = append(s.Features, data.Feature{Name: fmt.Sprint("x", d)})
	}
	return data.NewOrigin(s.Rows(), columns...).Adopt(s)
}

func apply(t *testing.T, name string, s *data.Set, arguments object) *data.Set {
	t.Helper()
	arguments["data"] = s
	product, _, err := registry.Call(t.Context(), contract.Unobserved{}, "transform", name, arguments)
	if err != nil {
		t.Fatal(err)
	}
	return product.(*data.Set)
}

func replay(t *testing.T, s, like *data.Set) *data.Set {
	t.Helper()
	s, err := s.Replay(t.Context(), registry, like.Lineage)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func expect(t *testing.T, got, want []float64, tolerance float64) {
	t.Helper()
	alike := func(a, b float64) bool { return math.Abs(a-b) <= tolerance || math.IsNaN(a) && math.IsNaN(b) }
	if !slices.EqualFunc(got, want, alike) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func normals(count int) []float64 {
	values, random := make([]float64, count), chance.NewRandom(1)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return values
}

func TestStandardizeKeepsWhatItLearnt(t *testing.T) {
	trained := apply(t, "standardize", newSet(2, []float64{1, 7, 5, 7, gap, 7}), object{})
	expect(t, trained.Values, []float64{-1, 0, 1, 0, gap, 0}, 1e-15)
	expect(t, replay(t, newSet(2, []float64{9, 9}), trained).Values, []float64{3, 2}, 1e-15)
}

func TestStandardizeWithinUsesEachGroupsOwnRows(t *testing.T) {
	speakers := func(codes ...int64) *data.Column {
		return &data.Column{Name: "speaker", Type: data.Type{Kind: data.Integer}, Integers: codes}
	}
	trained := apply(t, "standardize", newSet(1, []float64{1, 10, 3, 30}, speakers(1, 2, 1, 2)), object{"within": "speaker"})
	expect(t, trained.Values, []float64{-1, -1, 1, 1}, 1e-15)
	expect(t, replay(t, newSet(1, []float64{800, 700}, speakers(1, 1)), trained).Values, []float64{1, -1}, 1e-15)
	if !trained.Lineage[0].Carried {
		t.Error("the transform does not say that it reads a carried column")
	}
	if _, err := newSet(1, []float64{1}).Replay(t.Context(), registry, trained.Lineage); err == nil || !strings.Contains(err.Error(), `no column "speaker"`) {
		t.Errorf("without the column, the error is %v", err)
	}
	recordings := newSet(1, []float64{1, 3, 30, 10})
	recordings.Starts = []int32{0, 2, 4}
	expect(t, apply(t, "standardize", recordings, object{"within": "sequence"}).Values, []float64{-1, 1, 1, -1}, 1e-15)
}

func TestPCAAgreesWithTheSingularValues(t *testing.T) {
	for _, shape := range [][2]int{{60, 5}, {6, 5000}} {
		rows, width := shape[0], shape[1]
		s := newSet(width, normals(rows*width))
		s.Origin.Weights = slices.Repeat([]float64{1, 3}, rows/2)
		var reference stat.PC
		reference.PrincipalComponents(mat.NewDense(rows, width, s.Values), s.Origin.Weights)
		var axes mat.Dense
		reference.VectorsTo(&axes)
		projected := apply(t, "pca", s, object{})
		if len(projected.Features) != 5 {
			t.Fatalf("%d rows of %d features have %d components", rows, width, len(projected.Features))
		}
		for k := range 5 {
			axis := mat.Col(nil, k, &axes)
			floats.Scale(math.Copysign(1, slices.Max(axis)+slices.Min(axis)), axis)
			expect(t, []float64{projected.Row(1)[k] - projected.Row(0)[k]}, []float64{floats.Dot(axis, s.Row(1)) - floats.Dot(axis, s.Row(0))}, 1e-9)
		}
	}
}

func TestDeltasAreSlopes(t *testing.T) {
	s := newSet(1, []float64{0, 1, 4, 9, 50, 70})
	s.Starts = []int32{0, 4, 6}
	expect(t, apply(t, "deltas", s, object{"order": 1, "window": 1}).Values, []float64{0, 0.5, 1, 2, 4, 4, 9, 2.5, 50, 10, 70, 10}, 1e-15)
}

// The clusters lie apart only along a feature whose unit is tiny.
func TestQuantizeFindsClustersInAnyUnits(t *testing.T) {
	values := normals(600)
	for row := range 300 {
		values[2*row] = 1e-6 * (float64(row%3) + values[2*row]/50)
		values[2*row+1] = 1e6 * (float64(row%3%2) + values[2*row+1]/50)
	}
	trained := apply(t, "quantize", newSet(2, values), object{"codes": 3})
	expect(t, trained.Values, slices.Repeat([]float64{0, 1, 2}, 100), 0)
	fresh := newSet(2, []float64{1.9e-6, 0.3e6, gap, 0.9e6, 0.1e-6, gap, gap, gap})
	expect(t, replay(t, fresh, trained).Values, []float64{2, 1, 0, gap}, 0)
}
