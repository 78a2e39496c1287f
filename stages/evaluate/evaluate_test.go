package evaluate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
)

// column has "?" for a missing cell.
func column(name string, cells ...string) *data.Column {
	var symbols data.Dictionary
	c := data.NewText(name, nil, len(cells))
	for i, text := range cells {
		c.Integers[i] = data.Null
		if text != "?" {
			c.Integers[i] = symbols.Code(text)
		}
	}
	c.Symbols = symbols.Symbols
	return c
}

// tableOf has a row for each prediction, and the truths as both label and transcript.
func tableOf(truths, predictions []string, carried ...*data.Column) *data.Table {
	origin, set := data.NewOrigin(len(truths), carried...), data.Set{Features: data.NumberFeatures("x"), Values: make([]float64, len(truths))}
	origin.Transcript = column("truth", truths...)
	origin.SetLabel(origin.Transcript)
	for row := range len(truths) + 1 {
		set.Starts = append(set.Starts, int32(row))
	}
	table := data.NewTable(origin.Adopt(set), true)
	table.Columns = []*data.Column{column("prediction", predictions...)}
	return table
}

func evaluate(t *testing.T, by string, tables ...*data.Table) Result {
	t.Helper()
	r, err := Run(t.Context(), &plugins.Run{Observer: contract.Unobserved{}}, &Arguments{Data: tables, By: by})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func expect(t *testing.T, got []float64, want ...float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(got[i]-want[i]) < 1e-12) {
			t.Fatalf("the measures are %v, want %v", got, want)
		}
	}
}

func TestGroupsHaveTheMeasuresOfTheirLines(t *testing.T) {
	table := tableOf(strings.Fields("a a b b a ? b"), strings.Fields("a b b ? a a a"), column("who", strings.Fields("x x x y y z ?")...))
	table.Set.Origin.Weights = []float64{1, 2, 1, 1, 3, 1, 1}
	r := evaluate(t, "who", table, table)
	x, y := r.Groups["x"], r.Groups["y"]
	expect(t, []float64{r.Count, r.Accuracy, float64(len(r.Groups))}, 18, 5.0/8, 2)
	expect(t, []float64{x.Count, x.Accuracy, x.Confusion["a"]["b"], x.Precision["b"], x.MacroF1}, 8, 0.5, 4, 1.0/3, 0.5)
	expect(t, []float64{y.Coverage, y.Accuracy}, 0.75, 1)
	if _, listed := x.Confusion["b"]["a"]; !listed || !math.IsNaN(r.WordErrorRate) {
		t.Errorf("the confusion is %v, and the word error rate %v", x.Confusion, r.WordErrorRate)
	}
}

func TestManyClassesCostWhatTheirLinesNeed(t *testing.T) {
	const classes = 5000
	var truths, predictions []string
	for k := range classes {
		truths, predictions = append(truths, fmt.Sprint(k), fmt.Sprint(k)), append(predictions, fmt.Sprint(k), fmt.Sprint((k+1)%classes))
	}
	r := evaluate(t, "", tableOf(truths, predictions))
	expect(t, []float64{r.Accuracy, r.MacroF1, float64(len(r.Confusion["7"])), r.Confusion["7"]["8"]}, 0.5, 0.5, 2, 1)
}

func TestWordErrors(t *testing.T) {
	table := tableOf([]string{"a b c d", "a b", "?", "c  c"}, []string{"a x c", "b c", "a", "c c"}, column("who", "x", "x", "y", "y"))
	table.Words = true
	r := evaluate(t, "who", table)
	expect(t, []float64{r.Substitutions, r.Deletions, r.Insertions, r.Words, r.WordErrorRate, r.SentenceErrorRate}, 1, 2, 2, 8, 5.0/8, 0.75)
	expect(t, []float64{r.Groups["x"].WordErrorRate, r.Groups["y"].WordErrorRate, r.Folds[0].(float64)}, 4.0/6, 0.5, 5.0/8)
}

func TestEditsAreTheFewest(t *testing.T) {
	var distance func(a, b []string) int
	distance = func(a, b []string) int {
		if len(a) == 0 || len(b) == 0 {
			return len(a) + len(b)
		}
		if a[0] == b[0] {
			return distance(a[1:], b[1:])
		}
		return 1 + min(distance(a[1:], b[1:]), distance(a[1:], b), distance(a, b[1:]))
	}
	random := rand.New(rand.NewPCG(1, 1))
	sentence := func() (words []string) {
		for range random.IntN(7) {
			words = append(words, fmt.Sprint(random.IntN(3)))
		}
		return words
	}
	for range 500 {
		said, heard := sentence(), sentence()
		if e := fewestEdits(said, heard); e.total() != distance(said, heard) || e.insertions-e.deletions != len(heard)-len(said) {
			t.Fatalf("%v to %v takes %+v", said, heard, e)
		}
	}
}
