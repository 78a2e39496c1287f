package table

import (
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
)

func TestCodesDoNotDependOnWhichPieceComesFirst(t *testing.T) {
	text := data.Type{Kind: data.Text}
	pieces := []*data.Column{
		{Type: text, Symbols: []string{"b", "c"}, Integers: []int64{0, 1}},
		{Type: text, Symbols: []string{"a", "c"}, Integers: []int64{0, data.Null, 1}},
	}
	for _, order := range [][]int{{0, 1}, {1, 0}} {
		a, _ := (&table{records: 5}).assemble(Field{Type: text}, false)
		for _, i := range order {
			if err := a.store(part{first: 2 * i}, pieces[i]); err != nil {
				t.Fatal(err)
			}
		}
		c := a.finish()
		if !slices.Equal(c.Symbols, []string{"b", "c", "a"}) || !slices.Equal(c.Integers, []int64{0, 1, 2, data.Null, 1}) {
			t.Error(order, c.Symbols, c.Integers)
		}
	}
}
