package survey

import (
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
)

func TestTheStepOfASparseFeatureComesFromAllItsValues(t *testing.T) {
	const rows = 100_000
	values := make([]float64, rows)
	for i, v := range []float64{40, 90, 90.25, 300} {
		values[1+i*20_011] = v
	}
	space, err := Measure(t.Context(), data.NewOrigin(rows).Adopt(data.Set{Features: data.NumberFeatures("x"), Values: values}))
	if err != nil {
		t.Fatal(err)
	}
	if space.Step[0] != 0.25 {
		t.Error("the step is", space.Step[0])
	}
}
