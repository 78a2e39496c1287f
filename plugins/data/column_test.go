package data

import (
	"math"
	"slices"
	"testing"
)

func textColumn(name string, cells ...string) *Column {
	var dictionary Dictionary
	c := NewText(name, nil, len(cells))
	for i, cell := range cells {
		c.Integers[i] = Null
		if cell != "" {
			c.Integers[i] = dictionary.Code(cell)
		}
	}
	c.Symbols = dictionary.Symbols
	return c
}

func textsOf(c *Column) []string {
	texts := make([]string, c.Len())
	for i := range texts {
		texts[i] = c.Text(i)
	}
	return texts
}

func TestCategoriesAreSortedAsPeopleCount(t *testing.T) {
	codes, names := textColumn("c", "s10", "", "s2", "s10").Categories()
	if !slices.Equal(codes, []int32{1, -1, 0, 1}) || !slices.Equal(names, []string{"s2", "s10"}) {
		t.Errorf("got %v and %q", codes, names)
	}
	huge := &Column{Type: Type{Kind: Unsigned}, Integers: []int64{-1, -2, 3}}
	if _, names := huge.Categories(); !slices.Equal(names, []string{"3", "18446744073709551614", "18446744073709551615"}) {
		t.Errorf("got %q", names)
	}
}

func TestTakeKeepsSpellings(t *testing.T) {
	c := &Column{Numbers: []float64{1.1, 2}, Spelling: textColumn("", "1.10", "2.0")}
	taken := c.Take(3, func(i int) int { return 1 - i })
	if got := textsOf(taken); !slices.Equal(got, []string{"2.0", "1.10", ""}) || taken.Value(1) != 1.1 {
		t.Errorf("got %q and %v", got, taken.Numbers)
	}
}

func TestConformCodesSymbolsByTheirSpelling(t *testing.T) {
	origin := NewOrigin(4)
	origin.Spellings = []*Column{textColumn("x", "1.1", "1.10", "02", "")}
	s := origin.Adopt(Set{Features: NumberFeatures("x"), Values: []float64{1.1, 1.1, 2, math.NaN()}, Gaps: true})
	for _, c := range []struct {
		symbols []string
		want    []float64
	}{
		{nil, []float64{1.1, 1.1, 2}},
		{[]string{"02", "1.10", "1.1", "other"}, []float64{2, 1, 0}},
		{[]string{"1.1", "2", "other"}, []float64{0, 2, 2}},
		{[]string{"2", "3", "other"}, []float64{2, 2, 0}}, // Among whole numbers, 02 can only be 2.
	} {
		got, err := s.Conform(t.Context(), []Feature{{Name: "X", Symbols: c.symbols, Open: c.symbols != nil}})
		if err != nil || !slices.Equal(got.Values[:3], c.want) || !math.IsNaN(got.Values[3]) {
			t.Errorf("%q gave %v, %v", c.symbols, got.Values, err)
		}
	}
}

func TestRelabelJoinsOnlyWhatProgramsSpellApart(t *testing.T) {
	origin := NewOrigin(4)
	origin.SetLabel(textColumn("y", "1.0", "1.10", "2", "TRUE"))
	s := origin.Adopt(Set{Features: NumberFeatures("x"), Values: make([]float64, 4)})
	got := s.Relabel([]string{"1", "1.1", "2.0", "true"}).Origin.Classes
	if !slices.Equal(got, []string{"1", "1.10", "2.0", "true"}) || origin.Classes[0] != "1.0" {
		t.Errorf("got %q, and left %q", got, origin.Classes)
	}
}

func TestFlattenGivesInputOrderAndKeepsNamesApart(t *testing.T) {
	origin := NewOrigin(3, textColumn("who", "a", "b", "a"), textColumn("score", "p", "q", "r"))
	s := origin.Adopt(Set{Features: NumberFeatures("x"), Values: make([]float64, 3), Index: []int32{2, 0, 1}, Starts: []int32{0, 2, 3}})
	for perSequence, want := range map[bool][]string{
		false: {"who", "a", "b", "a", "input_score", "p", "q", "r", "score", "1", "2", "0"},
		true:  {"who", "b", "a", "score", "1", "0"},
	} {
		table := NewTable(s, perSequence)
		copy(table.Add("score", Integer).Integers, []int64{0, 1, 2})
		columns, err := table.Flatten(t.Context())
		var got []string
		for _, c := range columns {
			got = append(append(got, c.Name), textsOf(c)...)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v", got, err)
		}
	}
}
