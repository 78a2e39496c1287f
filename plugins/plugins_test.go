package plugins_test

import (
	"context"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
)

type division struct {
	Of int `baum:"of,required"`
	By int `baum:"by" default:"2"`
}

func (d *division) Validate() error {
	if d.By < 0 {
		return plugins.Invalid("by", "must not be negative")
	}
	return nil
}

type quotient struct {
	Value int `baum:"value"`
}

var registry = plugins.Registry{plugins.Declare("sum", "divide", "", func(_ context.Context, _ *plugins.Run, d *division) (quotient, error) {
	return quotient{d.Of / d.By}, nil
})}

func TestADeclaredFunctionRunsOnTrees(t *testing.T) {
	_, results, err := registry.Call(t.Context(), contract.Unobserved{}, "sum", "divide", map[string]any{"of": 8})
	if results["value"] != 4.0 {
		t.Error(results, err)
	}
}

func TestMistakesAndPanicsBecomeErrors(t *testing.T) {
	for _, c := range []struct {
		name string
		by   int
		want string
	}{{"divide", -1, "by must not be negative"}, {"divide", 0, "divide by zero"}, {"divde", 1, `Did you mean "divide"?`}} {
		_, _, err := registry.Call(t.Context(), contract.Unobserved{}, "sum", c.name, map[string]any{"of": 8, "by": c.by})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
