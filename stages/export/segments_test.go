package export_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/export"
)

// twoWords has a pause before its words, in a recording of ten frames of a tenth of a second.
func twoWords() *data.Table {
	origin := data.NewOrigin(1, &data.Column{Name: "file", Type: data.Type{Kind: data.Text}, Symbols: []string{"take 1.wav"}, Integers: []int64{0}})
	origin.Expands = true
	set := data.Set{Features: data.NumberFeatures("x"), Values: make([]float64, 10), Records: make([]int32, 10), Starts: []int32{0, 10}}
	t := &data.Table{Set: origin.Adopt(set), Rows: []int32{1, 3}, PerSequence: true}
	copy(t.AddText("word", []string{"oh", `"no"`}).Integers, []int64{0, 1})
	copy(t.Add("start", data.Integer).Integers, []int64{2, 4})
	copy(t.Add("end", data.Integer).Integers, []int64{3, 10})
	copy(t.Add("start_seconds", data.Number).Numbers, []float64{0.1, 0.3})
	copy(t.Add("end_seconds", data.Number).Numbers, []float64{0.3, 1})
	return t
}

func TestSegments(t *testing.T) {
	for d, want := range map[*plugins.Declaration]string{
		export.CTM: `take_1 1 0.1 0.2 oh take_1 1 0.3 0.7 "no"`,
		export.BED: `take_1 1 3 oh take_1 3 10 "no"`,
		export.TextGrid: `File type = "ooTextFile" Object class = "TextGrid" xmin = 0 xmax = 1 tiers? <exists> size = 1 item []: ` +
			`item [1]: class = "IntervalTier" name = "take 1" xmin = 0 xmax = 1 intervals: size = 3 intervals [1]: xmin = 0 xmax = 0.1 text = "" ` +
			`intervals [2]: xmin = 0.1 xmax = 0.3 text = "oh" intervals [3]: xmin = 0.3 xmax = 1 text = """no"""`,
	} {
		path := filepath.Join(t.TempDir(), "out")
		write := func(table *data.Table) error {
			_, _, err := plugins.Registry{d}.Call(t.Context(), contract.Unobserved{}, d.Kind, d.Type, map[string]any{"data": table, "path": path})
			return err
		}
		if err := write(twoWords()); err != nil {
			t.Fatal(err)
		}
		if text, _ := os.ReadFile(path); strings.Join(strings.Fields(string(text)), " ") != want {
			t.Errorf("%s writes\n%s", d, text)
		}
		if err := write(data.NewTable(twoWords().Set, true)); err == nil || !strings.Contains(err.Error(), "has no segments") {
			t.Errorf("for a table without segments, the error is %v", err)
		}
	}
}
