package decode

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
)

// addTokens gives a table of rows the words or other text that a model read, as the source spelt them: the model's own
// view has stand-ins for new ones. Tokens that were cut from a cell also get the number of their sequence.
func addTokens(t *data.Table, trained *model.Trained, source *data.Set) {
	cut, _ := source.Origin.Reading["tokens"].(string)
	if len(trained.Lineage) > 0 || source.Rows() != t.Lines() || source.Origin.Expands && cut == "" { // A genome's letters tell nothing.
		return
	}
	if cut != "" && !slices.Contains(source.Origin.Carried, "sequence") {
		numbers := t.Add("sequence", data.Integer).Integers
		for row := range numbers {
			numbers[row] = int64(source.Record(row) + 1)
		}
	}
	if f := source.Features[0]; len(source.Features) == 1 && f.Symbols != nil && f.Name != "state" {
		t.Columns = append(t.Columns, data.NewTable(source, false).WithFeatures().Find(f.Name))
	}
}
