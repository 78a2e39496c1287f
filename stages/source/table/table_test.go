package table_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/baum-pipelines/baum/stages/source/sourcetest"
)

type object = sourcetest.Object

func TestOrderSortsWhatTextSpells(t *testing.T) {
	for _, cells := range [][2]string{
		{"2027-01-01T00:00:01.25", "2027-01-01T00:00:01.5"}, {"2027-01-01 09:00:00+02:00", "2027-01-01 08:00:00Z"},
		{"12/30/2026", "1/2/2027"}, {"30 Dec 2026", "3 Jan 2027"}, {"12:15 AM", "1:05 AM"}, {"Mar", "Apr"}, {"Q4 2026", "Q1 2027"},
		{"1700000000000000001", "1700000000000000002"}, {"-100000000000000000000002", "-100000000000000000000001"},
		{"-10", "-9"}, {"s2", "s10"}, {"2027-W09", "2027-W10"},
		{"30122026", "02012027"}, {"12302026", "1022027"}, {"12.2026", "01.2027"}, {"30 12 2026", "02 01 2027"}, {"30_12_2026", "02_01_2027"},
		{"20270101T100000+0200", "20270101T090000Z"}, {"500ms", "1s"}, {"1.25 s", "1.5 s"}, {"90 min", "2 hours"}, {"-5s", "-1s"},
		{"1.25", "1.5"}, {"20261230", "20270102"}, {"0999", "1000"}, {"frame_1999", "frame_2000"}, {"1_2", "1_10"}, {"1a", "1b"},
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

func TestADateThatCannotBeReadIsNotSortedAsText(t *testing.T) {
	for _, cells := range [][2]string{
		{"W52 2026", "W01 2027"}, {"4Q26", "1Q27"}, {"Q4 FY26", "Q1 FY27"}, {"30.12.", "02.01."}, {"30dic2026", "02ene2027"},
		{"décembre 2026", "janvier 2027"}, {"11.00am", "1.15pm"}, {"2027 Spring", "2027 Fall"}, {"01022027", "02012027"},
	} {
		path := sourcetest.Save(t, t.TempDir(), "rows.csv", fmt.Sprintf("x,when\n1,%s\n2,%s\n", cells[0], cells[1]))
		sourcetest.Check(t, sourcetest.Read(t, "csv", path, object{"features": []string{"x"}, "order": "when"}), "error: the order column")
	}
}

func TestDatesThatPassForNumbersAreRefusedAndNumbersAreNot(t *testing.T) {
	load := func(cells []string) error {
		path := sourcetest.Save(t, t.TempDir(), "rows.csv", "x,when\n1,"+strings.Join(cells, "\n1,")+"\n")
		_, err := sourcetest.Load(t, "csv", path, object{"features": []string{"x"}, "order": "when"})
		return err
	}
	days := func(layout string, month time.Month, count, apart int) (cells []string) {
		for i := range count {
			cells = append(cells, time.Date(2026, month, 25+i*apart, 0, 0, 0, 0, time.UTC).Format(layout))
		}
		return cells
	}
	grid := func(format string, first, end, inner int) (cells []string) {
		for j := range inner {
			for i := first; i < end; i++ {
				cells = append(cells, fmt.Sprintf(format, i, j+1))
			}
		}
		return cells
	}
	for _, cells := range [][]string{
		days("020106", 12, 10, 1), days("020106", 3, 200, 7), days("010206", 12, 40, 2), days("0201", 2, 9, 1), days("0102", 12, 30, 1),
		days("2.1", 1, 20, 1), days("2.1", 9, 20, 1), days("02.01", 9, 20, 1), days("2.1", 1, 300, 1), days("01-02", 12, 14, 1), days("02-01", 5, 14, 1),
	} {
		if err := load(cells); err == nil || !strings.Contains(err.Error(), "seems to hold dates") {
			t.Errorf("%v gives %v", cells[:9], err)
		}
	}
	for _, cells := range [][]string{
		days("060102", 12, 400, 1), days("200601", 1, 30, 31), days("020106", 1, 7, 1), days("01-02", 1, 300, 1),
		grid("%d.%d", 1, 29, 3), grid("%d.%d", 1, 32, 9), grid("%d.%02d", 1, 29, 12), grid("%d-%d", 1, 13, 20), grid("%d%02d", 1, 25, 12),
		grid("%d%02d", 2001, 2013, 12), grid("%d%02d", 101, 113, 99), grid("%02d%02d01", 1, 27, 12),
	} {
		slices.Reverse(cells)
		if err := load(cells); err != nil {
			t.Errorf("%v gives %v", cells[:7], err)
		}
	}
}

func TestAnOddFirstRowIsNoRowOfUnits(t *testing.T) {
	for _, row := range []string{"a,missing", "a,$5K", "a,<0.5 mg", "P1,pending"} {
		path := sourcetest.Save(t, t.TempDir(), "rows.csv", "id,x\n"+row+"\nP2,2\nP3,3\n")
		sourcetest.Check(t, sourcetest.Read(t, "csv", path, object{"features": []string{"x"}}), "error: line 2")
	}
}

func TestCodesKeepTheirSpellingFarDownAFile(t *testing.T) {
	var text strings.Builder
	for i := range 300 {
		fmt.Fprintln(&text, i)
	}
	path := sourcetest.Save(t, t.TempDir(), "rows.csv", "x\n"+text.String()+"01\n1.1\n1.10\n")
	set, err := sourcetest.Load(t, "csv", path, object{"features": []string{"x"}})
	if err != nil {
		t.Fatal(err)
	}
	if got := len(set.Symbols(0, 999)); got != 303 {
		t.Errorf("there are %d symbols", got)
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
