package plugintest_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/plugintest"
)

type arguments struct {
	Fault string `baum:"fault"`
}

func (a *arguments) NewBank(shape model.Shape) (model.Bank, error) {
	var last *normal
	return model.NewBank(shape, func() model.Single {
		if last == nil || a.Fault != "one for all" {
			last = &normal{fault: a.Fault, Deviation: 1}
		}
		return last
	})
}

// normal is right unless it is told to have a fault.
type normal struct {
	Mean      float64 `baum:"mean"`
	Deviation float64 `baum:"deviation"`

	fault  string
	hidden float64
}

func (n *normal) when(fault string, wrong, right float64) float64 {
	if n.fault == fault {
		return wrong
	}
	return right
}

func (*normal) Prepare() error      { return nil }
func (*normal) StatisticsSize() int { return 2 }

func (n *normal) LogDensity(x []float64) float64 {
	z := (x[0] - n.Mean - n.hidden) / n.Deviation
	return n.when("NaN", math.NaN(), -z*z/2-math.Log(n.Deviation*math.Sqrt(2*math.Pi)))
}

func (n *normal) Accumulate(x []float64, weight float64, sums []float64) {
	weight = n.when("ignores weights", 1, weight)
	sums[0] = n.when("overwrites", 0, sums[0]) + weight*x[0]
	sums[1] += weight * x[0] * x[0]
}

func (n *normal) Maximize(sums []float64, weight float64) {
	mean := sums[0] / weight
	variance := sums[1]/weight - mean*mean
	n.hidden = n.when("untagged", 1e-3, 0)
	n.Mean, n.Deviation = mean-n.hidden+n.when("own randomness", 1e-12*rand.Float64(), 0), n.when("no root", variance, math.Sqrt(variance))
}

func (n *normal) Draw(random *rand.Rand, x []float64) {
	x[0] = n.Mean + n.when("draws too wide", 1.1, 1)*n.Deviation*random.NormFloat64()
}

func TestFaultsAreNamed(t *testing.T) {
	for fault, want := range map[string]string{
		"":                "",
		"overwrites":      "must only add to the statistics",
		"ignores weights": "must multiply each term by the weight",
		"no root":         "EM never lowers the objective",
		"draws too wide":  "Draw and LogDensity must be of one distribution",
		"one for all":     "a member must use only its own parameters",
		"untagged":        "every parameter needs a baum tag",
		"own randomness":  "draw only from the random source",
		"NaN":             "gave the log-density NaN",
	} {
		err := plugintest.Check(t.Context(), model.Declare[arguments]("normal", ""), map[string]any{"fault": fault}, map[string]any{"mean": 3, "deviation": 2})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("with the fault %q the kit says %v; want %q", fault, err, want)
		}
	}
}
