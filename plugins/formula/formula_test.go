package formula

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/baum-pipelines/baum/plugins/data"
)

func TestFormulas(t *testing.T) {
	colour := &data.Column{Name: "colour", Type: data.Type{Kind: data.Text}, Symbols: []string{"red", "blue"}, Integers: []int64{0, 1, data.Null, 0}}
	set := data.NewOrigin(4, colour).Adopt(data.Set{Features: data.NumberFeatures("x"), Values: []float64{10, 0, math.NaN(), 2}, Starts: []int32{0, 3, 4}})
	for text, want := range map[string]string{
		`["-", ["row", "x"], ["previous", "x"]]`:                                    "[NaN -10 NaN NaN] []",
		`["coalesce", ["previous", "x"], -1]`:                                       "[-1 10 0 -1] []",
		`["?", [">", ["row", "x"], 0], ["/", 1, ["row", "x"]], null]`:               "[0.1 NaN NaN 0.5] []",
		`["==", ["row", "x"], null]`:                                                "[0 0 1 0] []",
		`["!=", ["row", "colour"], "red"]`:                                          "[0 1 NaN 0] []",
		`["||", [">", ["row", "x"], 5], false]`:                                     "[1 0 NaN 0] []",
		`["&&", [">", ["row", "x"], 5], false]`:                                     "[0 0 0 0] []",
		`["max", 1, ["row", "x"], 3]`:                                               "[10 3 NaN 3] []",
		`["tostring", ["row", "x"]]`:                                                "[2 0 NaN 1] [0 2 10]",
		`["?", ["==", ["row", "colour"], "blue"], "zebra", ["previous", "colour"]]`: "[NaN 0 NaN NaN] [zebra]",
		`["exp", ["log", ["row", "x"]]]`:                                            "row 2 gives no finite number",
		`["sqrt", ["-", ["row", "x"]]]`:                                             "row 1 gives no finite number",
		`["+", ["row", "colour"], 1]`:                                               "+ takes numbers",
		`["==", ["row", "colour"], 1]`:                                              "text beside a number",
		`["row", "color"]`:                                                          `Did you mean "colour"`,
		`["pow", "x"]`:                                                              "cannot take 1 arguments",
	} {
		var formula any
		if err := json.Unmarshal([]byte(text), &formula); err != nil {
			t.Fatal(err)
		}
		values, symbols, err := Evaluate(t.Context(), formula, set)
		got := fmt.Sprint(values, symbols)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestDurationsCountSeconds(t *testing.T) {
	wait := &data.Column{Name: "wait", Type: data.Type{Kind: data.Integer, Tick: time.Microsecond}, Integers: []int64{2e6}}
	set := data.NewOrigin(1, wait).Adopt(data.Set{Features: []data.Feature{{Name: "x", Unit: "milliseconds"}}, Values: []float64{500}})
	values, _, err := Evaluate(t.Context(), []any{"+", []any{"row", "x"}, []any{"row", "wait"}}, set)
	if err != nil || values[0] != 2.5 {
		t.Errorf("got %v, %v", values, err)
	}
}

func TestTimesCountSeconds(t *testing.T) {
	when := &data.Column{Name: "when", Type: data.Type{Kind: data.Time, Tick: time.Millisecond}, Integers: []int64{2000}}
	set := data.NewOrigin(1, when).Adopt(data.Set{Features: data.NumberFeatures("x"), Values: []float64{0}})
	values, _, err := Evaluate(t.Context(), []any{"row", "when"}, set)
	if err != nil || values[0] != 2 {
		t.Errorf("got %v, %v", values, err)
	}
}
