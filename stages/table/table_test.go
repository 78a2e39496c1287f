package table_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/table"
)

type object = stagetest.Object

var rows = []any{
	object{"k10": 1, "k2": 2, "name": "a", "good": true, "huge": 1e17},
	object{"k10": 3, "k2": 0.5, "good": false, "none": nil},
}

func columnsOf(t *testing.T, arguments object) (names, cells []string, kinds []data.Kind) {
	for _, c := range stagetest.Run(t, table.Declaration, arguments).Product.(*data.Table).Columns {
		names = append(names, c.Name)
		cells = append(cells, c.Text(0)+"|"+c.Text(1))
		kinds = append(kinds, c.Kind)
	}
	return names, cells, kinds
}

func TestEachKeyIsAColumnOfItsValuesKind(t *testing.T) {
	names, cells, kinds := columnsOf(t, object{"rows": rows})
	if got := strings.Join(names, " "); got != "good huge k2 k10 name none" {
		t.Errorf("the columns are %s", got)
	}
	if got := strings.Join(cells, " "); got != "true|false 100000000000000000| 2|0.5 1|3 a| |" {
		t.Errorf("the cells are %s", got)
	}
	if want := []data.Kind{data.Boolean, data.Number, data.Number, data.Integer, data.Text, data.Number}; !slices.Equal(kinds, want) {
		t.Errorf("the kinds are %v, not %v", kinds, want)
	}
}

func TestColumnsPicksAndOrders(t *testing.T) {
	if _, cells, _ := columnsOf(t, object{"rows": rows, "columns": []string{"name", "k10"}}); !slices.Equal(cells, []string{"a|", "1|3"}) {
		t.Errorf("the cells are %q", cells)
	}
}

func TestAMistakeIsRefusedAtItsPlace(t *testing.T) {
	for words, arguments := range map[string]object{
		"rows[1].x":       {"rows": []any{object{"x": 1}, object{"x": "one"}}},
		"rows[0].x":       {"rows": []any{object{"x": []float64{1, 2}}}},
		"must have a key": {"rows": []any{object{}}},
		`"k2" twice`:      {"rows": rows, "columns": []string{"k2", "k2"}},
		`mean "name"`:     {"rows": rows, "columns": []string{"nam"}},
	} {
		stagetest.Refuses(t, table.Declaration, arguments, words)
	}
}
