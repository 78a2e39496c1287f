package predict_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages"
	"github.com/baum-pipelines/baum/stages/predict"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func call(t testing.TB, kind, name string, arguments object) trees.Product {
	t.Helper()
	product, _, err := stages.All().Call(t.Context(), contract.Unobserved{}, kind, name, arguments)
	if err != nil {
		t.Fatal(err)
	}
	return product
}

const rows = 900

// readings are three interleaved sequences with two regimes, a few gaps, a covariate of each kind and a label.
func readings() predict.Table {
	random := rand.New(rand.NewPCG(1, 2))
	var x, y, load, number, kind []float64
	var id, shift []string
	for row := range rows {
		sequence, regime := random.IntN(3), float64(row/40%2)
		id, shift = append(id, fmt.Sprint("m", sequence)), append(shift, []string{"day", "night"}[random.IntN(2)])
		load, number, kind = append(load, random.Float64()), append(number, float64(row)), append(kind, float64(sequence%2))
		x, y = append(x, 3*regime+random.NormFloat64()), append(y, load[row]-regime+random.NormFloat64())
		if row%97 == 50 {
			x[row] = math.NaN()
		}
	}
	return predict.Table{
		predict.Numbers("x", x...), predict.Numbers("y", y...), predict.Numbers("load", load...), predict.Texts("shift", shift...),
		predict.Texts("id", id...), predict.Numbers("number", number...), predict.Numbers("kind", kind...),
	}
}

func cut(table predict.Table, first, end int) (part predict.Table) {
	for _, c := range table {
		part = append(part, c.Take(end-first, func(i int) int { return first + i }))
	}
	return part
}

// lines spells a table with every digit, a line for each of its own.
func lines(table predict.Table) []string {
	spelt := make([]string, table.Lines())
	for line := range spelt {
		for _, c := range table {
			spelt[line] += c.Name + "=" + c.Text(line) + " "
		}
	}
	return spelt
}

// A recipe says how to train on the readings.
type recipe struct {
	source     object
	transforms []object // each with its type under ""
	model      string
	arguments  object
	emission   object // of a Gaussian, for an HMM
}

// train returns the loaded model, and a function that runs a pipeline's block on the readings' file.
func (r recipe) train(t testing.TB) (*predict.Model, func(kind, name string, arguments object) []string) {
	dir, table := t.TempDir(), readings()
	text := "x,y,load,shift,id,number,kind\n"
	for line := range rows {
		var cells []string
		for _, c := range table {
			cells = append(cells, c.Text(line))
		}
		text += strings.Join(cells, ",") + "\n"
	}
	source := object{"path": filepath.Join(dir, "rows.csv"), "features": []string{"x", "y"}, "order": "number"}
	if err := os.WriteFile(filepath.Join(dir, "rows.csv"), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	maps.Copy(source, r.source)
	raw := call(t, "source", "csv", source)
	set := raw
	for _, transform := range r.transforms {
		arguments := object{"data": set}
		maps.Copy(arguments, transform)
		delete(arguments, "")
		set = call(t, "transform", transform[""].(string), arguments)
	}
	arguments, emission := object{}, object{}
	maps.Copy(emission, r.emission)
	maps.Copy(arguments, r.arguments)
	if r.model == "hmm" && arguments["emission"] == nil {
		arguments["states"], arguments["emission"] = 2, call(t, "model", "gaussian", emission)
	}
	trained := call(t, "train", "", object{"model": call(t, "model", r.model, arguments), "data": set, "em": object{"max_iterations": 3, "restarts": 1}})
	call(t, "export", "model", object{"model": trained, "path": filepath.Join(dir, "model")})
	return must(predict.Load(filepath.Join(dir, "model"))), func(kind, name string, arguments object) []string {
		arguments["model"], arguments["data"] = trained, raw
		return lines(must(call(t, kind, name, arguments).(*data.Table).Flatten(t.Context())))
	}
}

// streamed pushes the readings in parts of random sizes, half of them single rows.
func streamed(t *testing.T, m *predict.Model, request predict.Request) (answered []string) {
	stream, table, random := must(m.NewStream(request)), readings(), rand.New(rand.NewPCG(3, 4))
	for first := 0; first < rows; {
		end := min(rows, first+1+random.IntN(2)*random.IntN(1+first))
		answered = append(answered, lines(must(stream.Push(t.Context(), cut(table, first, end)...)))...)
		first = end
	}
	return append(answered, lines(must(stream.Close(t.Context())))...)
}

func same(t *testing.T, what string, got, want []string) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%s: there are %d lines, not %d", what, len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("%s: line %d is\n%s, not\n%s", what, i, got[i], want[i])
		}
	}
}

var (
	byID      = object{"sequence": "id"}
	given     = object{"sequence": "id", "covariates": []string{"load", "shift"}}
	causal    = object{"": "deltas", "causal": true, "window": 1}
	increment = object{"": "derive", "features": []any{
		object{"name": "step", "formula": []any{"-", []any{"row", "y"}, []any{"previous", "load"}}},
	}}
)

func TestAStreamHasAPipelinesBitsHoweverItIsCut(t *testing.T) {
	for name, r := range map[string]recipe{
		"plain":       {source: byID, model: "hmm", transforms: []object{{"": "standardize"}}},
		"no sequence": {model: "hmm"},
		"covariates":  {source: given, model: "hmm", arguments: object{"transitions_on": []string{"load"}, "initial_on": []string{"load"}}, emission: object{"mean_on": []string{"shift"}}},
		"lags":        {source: given, model: "hmm", transforms: []object{causal}, emission: object{"lags": 2, "mean_on": []string{"load"}}},
		"previous":    {source: byID, model: "hmm", transforms: []object{increment}},
		"durations":   {source: byID, model: "hmm", arguments: object{"duration": call(t, "model", "poisson", object{})}},
		"order 2":     {source: byID, model: "hmm", arguments: object{"order": 2}},
		"mixture":     {source: byID, model: "gmm", arguments: object{"components": 2}, transforms: []object{causal}},
	} {
		t.Run(name, func(t *testing.T) {
			m, pipeline := r.train(t)
			same(t, "filter", streamed(t, m, predict.Request{Task: predict.Filter}), pipeline("decode", "filter", object{}))
			same(t, "score", streamed(t, m, predict.Request{Task: predict.Score}), pipeline("score", "", object{"per": "row"}))
		})
	}
}

func TestDeltasDelayAnAnswerByJustTheirRows(t *testing.T) {
	m, pipeline := recipe{source: byID, model: "hmm", transforms: []object{{"": "deltas"}}}.train(t)
	got, want := streamed(t, m, predict.Request{Task: predict.Score}), pipeline("score", "", object{"per": "row"})
	same(t, "score", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))

	stream, table := must(m.NewStream(predict.Request{Sequence: new("")})), readings()
	for row := range 8 {
		answer := must(stream.Push(t.Context(), cut(table, row, row+1)...))
		if row < 4 != (answer.Lines() == 0) || row >= 4 && answer.Column("number").Number(0) != float64(row-4) {
			t.Fatalf("row %d gives %v", row, lines(answer))
		}
	}
}

func TestABatchHasAPipelinesBits(t *testing.T) {
	m, pipeline := recipe{source: given, model: "hmm", emission: object{"lags": 1}}.train(t)
	predicted := func(r predict.Request) []string { return lines(must(m.Predict(t.Context(), r, readings()...))) }
	same(t, "viterbi", predicted(predict.Request{}), pipeline("decode", "viterbi", object{}))
	same(t, "posterior", predicted(predict.Request{Task: predict.Posterior}), pipeline("decode", "posterior", object{}))
	same(t, "score", predicted(predict.Request{Task: predict.Score}), pipeline("score", "", object{}))
	same(t, "forecast", predicted(predict.Request{Task: predict.Forecast, Steps: 3}), pipeline("forecast", "", object{"steps": 3}))

	m, pipeline = recipe{source: given, model: "hmm", emission: object{"mean_on": []string{"load"}}}.train(t)
	future := data.NewPlainTable(2)
	future.Columns = predict.Table{predict.Numbers("load", 0.25, 0.5)}
	same(t, "future", predicted(predict.Request{Task: predict.Forecast, Steps: 2, Future: future.Columns}), pipeline("forecast", "", object{"steps": 2, "future": future}))
}

func TestAPredictionHasItsLabelsType(t *testing.T) {
	for label, want := range map[string]data.Kind{"kind": data.Integer, "shift": data.Text} {
		m, _ := recipe{source: object{"label": label}, model: "gaussian"}.train(t)
		answer := must(m.Predict(t.Context(), predict.Request{}, predict.Numbers("x", 1), predict.Numbers("y", 2)))
		if c := answer.Column("prediction"); c.Kind != want || !slices.Contains(m.Classes(), fmt.Sprint(c.Value(0))) {
			t.Errorf("the label %s gives %+v", label, c)
		}
	}
}

func TestAWrittenModelFindsItsFeaturesByName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	start := object{"features": []string{"height", "width"}, "mean": []float64{10, 0}, "covariance": []float64{1, 1}}
	call(t, "export", "model", object{"path": path, "model": call(t, "model", "gaussian", object{"covariance": "diagonal", "initialization": start})})
	answer := must(must(predict.Load(path)).Predict(t.Context(), predict.Request{}, predict.Numbers("width", 0), predict.Numbers("height", 10)))
	if got := answer.Column("log_likelihood").Number(0); math.Abs(got+math.Log(2*math.Pi)) > 1e-12 {
		t.Error("the density at the mean is", got)
	}
}

func TestWhatCannotBeDoneSaysWhy(t *testing.T) {
	m, _ := recipe{source: byID, model: "hmm"}.train(t)
	for _, task := range []predict.Task{predict.Viterbi, predict.Posterior, predict.Forecast} {
		if _, err := m.NewStream(predict.Request{Task: task}); !errors.Is(err, predict.ErrWhole) {
			t.Error(task, "gives", err)
		}
	}
	grouped, _ := recipe{source: byID, model: "hmm", transforms: []object{{"": "standardize", "within": "id"}}}.train(t)
	table := readings()
	push := func(parts ...predict.Table) (err error) {
		stream := must(m.NewStream(predict.Request{}))
		for _, part := range parts {
			_, err = stream.Push(t.Context(), part...)
		}
		return err
	}
	failure := func(_ any, err error) error { return err }
	for words, err := range map[string]error{
		"standardize transform may need every row": failure(grouped.NewStream(predict.Request{})),
		`no task "guess"`:                          m.Check(predict.Request{Task: "guess"}),
		"takes no steps":                           m.Check(predict.Request{Steps: 2}),
		`needs the feature "x"`:                    push(table[1:]),
		"must name their sequence":                 push(table[:2]),
		`"y" has 1 cells`:                          push(predict.Table{table[0], predict.Numbers("y", 1)}),
		"must come in order":                       push(cut(table, 50, 60), cut(table, 0, 10)),
		"has no classes":                           failure(m.Classify([]float64{1, 2}, nil)),
	} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, not %s", err, words)
		}
	}
}
