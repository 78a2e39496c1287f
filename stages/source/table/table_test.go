package table_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/stages/source/sourcetest"
)

type object = sourcetest.Object

func TestOrderSortsWhatTextSpells(t *testing.T) {
	for _, cells := range [][2]string{
		{"2027-01-01T00:00:01.25", "2027-01-01T00:00:01.5"}, {"2027-01-01 09:00:00+02:00", "2027-01-01 08:00:00Z"},
		{"12/30/2026", "1/2/2027"}, {"30 Dec 2026", "3 Jan 2027"}, {"12:15 AM", "1:05 AM"}, {"Mar", "Apr"}, {"Q4 2026", "Q1 2027"},
		{"1700000000000000001", "1700000000000000002"}, {"-100000000000000000000002", "-100000000000000000000001"},
		{"-10", "-9"}, {"s2", "s10"}, {"2027-W09", "2027-W10"},
	} {
		path := sourcetest.Save(t, t.TempDir(), "rows.csv", fmt.Sprintf("x,when,who\n2,%s,b\n1,%s,a\n", cells[1], cells[0]))
		for _, sequence := range []string{"", "who"} {
			set, err := sourcetest.Load(t, "csv", path, object{"features": []string{"x"}, "order": "when", "sequence": sequence})
			if err != nil || set.Row(0)[0] != 1 {
				t.Errorf("%v is not in order: %v", cells, err)
			}
		}
	}
}

func TestFilesOfOneSource(t *testing.T) {
	for _, c := range []struct {
		files    map[string]string
		features string
		want     string
	}{
		{map[string]string{"a%3Ab=c%2Fd/1.csv": "x\n1\n", "a%3Ab=5%/1.csv": "x\n2\n"}, "x", "a:b=5%|c/d x=2|1"},
		{map[string]string{"k=07/1.csv": "x\n1\n", "k=__HIVE_DEFAULT_PARTITION__/1.csv": "x\n2\n"}, "k", "x=1|2 k=7|"},
		{map[string]string{"1.csv": "x,y\n1,\n", "2.csv": "x,y\n2,a\n"}, "y", "x=1|2 y=|a"},
		{map[string]string{"1.csv": "x,y\n1,a\n", "2.csv": "X\n2\n"}, "x", "y=a| x=1|2"},
		{map[string]string{"1.csv": "x\n5%\n", "2.csv": "x\n0.05\n"}, "x", `error: holds numbers in "%" in 1.csv, but plain numbers in 2.csv`},
		{map[string]string{"1.csv": "x\n(m)\n1\n", "2.csv": "x\n(ft)\n3\n"}, "x", `error: but numbers in "ft" in 2.csv`},
		{map[string]string{"1.csv": "x,y\n1,$1\n", "2.csv": "x,y\n2,€1\n"}, "x", "warning: so results carry it as text"},
	} {
		dir := t.TempDir()
		for name, text := range c.files {
			sourcetest.Save(t, dir, name, text)
		}
		sourcetest.Check(t, sourcetest.Read(t, "csv", dir, object{"features": []string{c.features}}), c.want)
	}
}

func TestLabelsAndSymbolsKeepTheirSpelling(t *testing.T) {
	path := sourcetest.Save(t, t.TempDir(), "rows.csv", "x,y\n1.1,2.0\n1.10,1.10\n02,1.9\n")
	set, err := sourcetest.Load(t, "csv", path, object{"features": []string{"x"}, "label": "y"})
	if err != nil {
		t.Fatal(err)
	}
	if got := slices.Concat(set.Origin.Classes, set.Symbols(0, 9)); !slices.Equal(got, []string{"1.10", "1.9", "2.0", "1.1", "1.10", "02"}) {
		t.Errorf("the classes and symbols are %q", got)
	}
	if !slices.Equal(set.Values, []float64{1.1, 1.1, 2}) {
		t.Errorf("the numbers are %v", set.Values)
	}
}
