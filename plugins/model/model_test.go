package model_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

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
