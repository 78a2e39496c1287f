package model_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
)

// waiting is the exponential density, in each feature.
type waiting struct {
	Rate []float64 `baum:"rate"`
}

func (w *waiting) Prepare() error {
	if slices.Min(w.Rate) <= 0 {
		return errors.New("a rate must be above 0")
	}
	return nil
}

func (w *waiting) LogDensity(x []float64) (sum float64) {
	for d, rate := range w.Rate {
		sum += math.Log(rate) - rate*x[d]
	}
	return sum
}

func (w *waiting) StatisticsSize() int { return len(w.Rate) }

func (w *waiting) Accumulate(x []float64, weight float64, statistics []float64) {
	for d := range x {
		statistics[d] += weight * x[d]
	}
}

func (w *waiting) Maximize(statistics []float64, weight float64) {
	for d := range w.Rate {
		w.Rate[d] = weight / statistics[d]
	}
}

func (w *waiting) Draw(random *rand.Rand, x []float64) {
	for d, rate := range w.Rate {
		x[d] = random.ExpFloat64() / rate
	}
}

type waitingArguments struct{}

func (*waitingArguments) NewBank(shape model.Shape) (model.Bank, error) {
	return model.NewBank(shape, func() model.Single { return &waiting{slices.Repeat([]float64{1}, shape.Width())} })
}

var registry = contract.Registry{model.Declare[waitingArguments]("waiting", "The exponential density.")}

func TestABankOfSinglesKeepsItsMembersApart(t *testing.T) {
	bank, err := new(waitingArguments).NewBank(model.Shape{Space: survey.NewSpace(data.NumberFeatures("a", "b")), Size: 3})
	if err != nil {
		t.Fatal(err)
	}
	if err := bank.SetParameters(1, map[string]any{"rate": []float64{2, 3}}); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(bank.Parameters(0), bank.Parameters(1), bank.FreeParameters(), bank.StatisticsSize())
	if got != "map[rate:[1 1]] map[rate:[2 3]] 6 9" {
		t.Error(got)
	}
	for want, rate := range map[string][]float64{"a list of 2 numbers": {1}, "above 0": {1, -1}} {
		if err := bank.SetParameters(0, map[string]any{"rate": rate}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the rates %v give %v", rate, err)
		}
	}
}

const sound = `{"format":"baum-model","version":1,"model":{"definition":{"model":"waiting","arguments":{}},
"features":[{"name":"a"},{"name":"b"}],"priors":[1],"parameters":[{"rate":[0.30000000000000004,2]}]}}`

func read(t *testing.T, text string) (*model.Trained, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "m.model")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return model.Read(registry, path)
}

func TestAFileKeepsEveryDigit(t *testing.T) {
	text := sound
	for range 2 {
		trained, err := read(t, text)
		if err != nil {
			t.Fatal(err)
		}
		var written bytes.Buffer
		err = trained.Write(&written)
		text = written.String()
		if err != nil || !strings.Contains(text, "[0.30000000000000004,2]") {
			t.Fatal(text, err)
		}
	}
}

func TestAnUnsoundFileIsRefusedByName(t *testing.T) {
	for want, text := range map[string]string{
		"is damaged":          sound[:60],
		"is not a baum model": strings.Replace(sound, "baum-model", "other", 1),
		"upgrade baum":        strings.Replace(sound, `"version":1`, `"version":2`, 1),
		"unheard":             strings.Replace(sound, "waiting", "unheard", 1),
		"above 0":             strings.Replace(sound, ",2]", ",-2]", 1),
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "m.model") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNumbersAreLabelledByWhatTheirListsRunAlong(t *testing.T) {
	trained := model.Trained{Definition: &model.Definition{}, Features: data.NumberFeatures("a", "b")}
	var got []string
	for _, l := range trained.Label(map[string]any{
		"level": map[string]any{"age": 4.0, "intercept": 3.0}, "mean": []float64{1, 2}, "gap": nil, "_hidden": 9.0,
	}) {
		got = append(got, fmt.Sprint(l.Path, " ", l.Labels, " ", l.Value))
	}
	want := []string{
		"mean[0] [{feature a}] 1", "mean[1] [{feature b}] 2", "gap [] NaN",
		`level["intercept"] [{term intercept}] 3`, `level["age"] [{term age}] 4`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
