package hmm_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/hmm"
)

type object = map[string]any

var registry = plugins.Registry{hmm.Declaration, gaussian.Declaration}

func tryDefine(t testing.TB, name string, arguments object) (*model.Definition, error) {
	product, _, err := registry.Call(t.Context(), contract.Unobserved{}, "model", name, arguments)
	definition, _ := product.(*model.Definition)
	return definition, err
}

func define(t testing.TB, name string, arguments object) *model.Definition {
	t.Helper()
	definition, err := tryDefine(t, name, arguments)
	check(t, err)
	return definition
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func columns(count, length int) [][]float64 {
	all := make([][]float64, count)
	for i := range all {
		all[i] = make([]float64, length)
	}
	return all
}

func eachSeed(t *testing.T, count int, test func(t *testing.T, r *rand.Rand)) {
	t.Helper()
	for seed := range count {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, chance.NewRandom(uint64(seed))) })
	}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	if got != want && !(math.Abs(got-want) <= tolerance*max(1, math.Abs(want)) && !math.IsInf(want, 0)) {
		t.Helper()
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}
