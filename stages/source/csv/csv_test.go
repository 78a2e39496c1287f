package csv_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/source/sourcetest"
)

type object = sourcetest.Object

var csvCases = []struct {
	name, text string
	more       object
	want       string
}{
	{"gaps", "x,y\n1,a\nNA,\nnan,NA\n,b\n", nil, "y=a|||b x=1|||"},
	{"truths beside words", "x,y\ntrue,a\ntrue,b\nfalse,c\n", nil, "y=a|b|c x=1|1|0"},
	{"quoted", "x,y\n1, \"a,\"\"b\"\"\nc\" \n", nil, "y=a,\"b\"\nc x=1"},
	{"UTF-16", "\xff\xfe" + string(trees.Bytes(utf16.Encode([]rune("x\ty\r\n1\té\r\n")))), nil, "y=é x=1"},
	{"Windows-1252", "x;y\n1,5;\xe9\n", nil, "y=é x=1.5"},
	{"old Mac", "x,y\r1,a\r2,b\r", nil, "y=a|b x=1|2"},
	{"gzip", sourcetest.Packed("x\n1\n"), nil, "x=1"},
	{"cut gzip", sourcetest.Packed("x\n1\n")[:20], nil, "error: rows.csv: the file is truncated"},
	{"blanks", "x   y\n 1  a\n2 b\n", nil, "y=a|b x=1|2"},
	{"NumPy header", "# x y\n1 2\n", nil, "y=2 x=1"},
	{"R row numbers", "\"x\" \"y\"\n\"1\" 5 6\n\"2\" 7 8\n", nil, "y=6|8 x=5|7"},
	{"one column with decimal commas", "x\n1,5\n2,25\n", nil, "x=1.5|2.25"},
	{"one column with a gap", "x\n1\n\"\"\n3\n", nil, "x=1||3"},
	{"thousands", "x,y\n\"1,234.5\",a\n\"2,000\",b\n", nil, "y=a|b x=1234.5|2000"},
	{"thousands or decimals", "x,y\n\"1,234\",a\n", nil, "error: set decimal"},
	{"a point among decimal commas", "x;y\n1,5;a\n1.234;b\n", nil, "error: line 3, column \"x\": \"1.234\" could have"},
	{"the same with the mark given", "x;y\n1,5;a\n1.234;b\n", object{"decimal": ","}, "y=a|b x=1.5|1234"},
	{"another column's points", "y,x\n192.168.100.200,1.234\n\"1,2\",12.500\nc,3\n", nil, "y=192.168.100.200|1,2|c x=1.234|12.5|3"},
	{"no number", "title\n\nx,y\n1,a\n2,a\noops,b\n", nil, "error: rows.csv: line 6, column \"x\": \"oops\" is not a number"},
	{"own mark for a gap", "x\n1\n?\n-999\n", object{"missing": []any{"?", -999}}, "x=1||"},
	{"short line", "x,y\n1,a\n2\n", nil, "error: line 3 needs a cell for each of the 2 columns"},
	{"no header", "1.5,2\n3,4\n", nil, "error: columns = [...]"},
	{"average", "y,x\na,1\nb,2\nAverage:,1.5\n", nil, "error: line 4 is a total"},
	{"sum and mean", "y,x\na,1\nb,2\nSum,3\nMean,1.5\n", nil, "error: line 5 is a total"},
	{"average as a class", "y,x\naverage,1\ngood,2\naverage,3\n", nil, "y=average|good|average x=1|2|3"},
	{"total", "y,x\na,1\nb,2\nTotal,3\n", nil, "error: line 4 is a total"},
	{"quotes as words", "y\tx\n\"\t1\nb\t2\n\"\t3\n", nil, "error: line 2 has a quote that swallows"},
	{"quotes turned off", "y\tx\n\"\t1\nb\t2\n\"\t3\n", object{"quotes": false}, "y=\"|b|\" x=1|2|3"},
	{"unclosed quote", "x,y\n1,a\n2,\"b\n", nil, "error: line 3 has a quote that is never closed"},
	{"header among sentences", "x\nsend an x\nx y z\n", object{"tokens": "words"}, "position=1|2|3|1|2|3 x=send|an|x|x|y|z"},
	{"carried types", "x,a,b,c,d\n1,1,007,True,1.1\n2,1.0,7,false,1.10\n3,N/A,8,,2\n", nil, "a=1|1.0| b=007|7|8 c=True|false| d=1.1|1.10|2 x=1|2|3"},
	{"page break", "x y\n1 a\n\f\n2 b\u00a0c\n\v\n", nil, "y=a|b\u00a0c x=1|2"},
	{"only odd blanks", "\u00a0\n", nil, "error: has no rows"},
	{"twice the same name", "x,x\n1,2\n", nil, "error: two columns named"},
	{"local dates", "x,y\n1,02/01/2027\n2,01/02/2027\n", object{"order": "y"}, "error: set dates"},
	{"percentages", "x\n0.5%\n-2 %\n0\n", nil, "x=0.5|-2|0"},
	{"a bare number among percentages", "x\n50%\n0.5\n", nil, "error: line 3, column \"x\": \"0.5\" is not in the unit"},
	{"dollars", "x,y\n\"$1,234.50\",a\n-$2,b\n($3.25),c\n4,d\n", nil, "y=a|b|c|d x=1234.5|-2|-3.25|4"},
	{"euros from Windows", "x;y\n1.234,50 \x80;a\n2\xa0000,5 \x80;b\n", nil, "y=a|b x=1234.5|2000.5"},
	{"two currencies", "x\n$1\n£2\n", nil, "error: is not in the unit of the first cells, which is $"},
	{"semicolons with thousands or decimals", "y;x\na;950\nb;1,200\n", nil, "error: set decimal"},
	{"the same with points", "y;x\na;950\nb;1.200\n", nil, "error: set decimal"},
	{"settled by another cell", "y;x\n1,200;1,200\nb;2,5\nc;3\n", nil, "y=1,200|b|c x=1.2|2.5|3"},
	{"units", "y,x\n-,°C\n1,20\n2,21\n", nil, "y=1|2 x=20|21 warning: rows.csv: the data starts at line 3; the rows above it, such as \"-\", \"°C\", were taken for its header"},
	{"a logger's header", "TOA5,Hill,CR1000,7\nwhen,x\nTS,Deg C\n,Avg\n2027-01-01,1\n2027-01-02,NAN\n", object{"features": []string{"x*"}}, "warning: starts at line 5"},
	{"pandas' several headers", "Price,x,x\nTicker,A,B\nDate,,\n2027-01-01,1,2\n2027-01-02,3,4\n", object{"features": []string{"x B"}, "order": "Date"}, "warning: starts at line 4"},
	{"a first row of gaps", "y,x\nann,\nbob,1\ncy,2\n", nil, "y=ann|bob|cy x=|1|2"},
	{"a first row with a mistake", "y,x\na,oops\na,1\nb,2\n", nil, "error: line 2, column"},
	{"row names", ",x\nann,1\nbob,2\n", nil, "Unnamed: 0=ann|bob x=1|2"},
	{"row numbers", ",x\n0,1\n1,2\n", nil, "x=1|2"},
	{"spellings", "x,a,b,c\n1,1.9,1E5,0.50\n2,1.10,2E3,1.25\n", nil, "a=1.9|1.10 b=1E5|2E3 c=0.50|1.25 x=1|2"},
	{"symbols that look like numbers", "x\n01\n02\nA\n", object{"symbols": []string{"x"}}, "x=01|02|A"},
	{"a lacking feature of symbols", "y\na\n", object{"symbols": []string{"x"}}, "error: features names \"x\""},
	{"twice the same carried name", "x,id,id\n1,2,3\n", nil, "warning: two columns named \"id\""},
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	for _, c := range csvCases {
		t.Run(c.name, func(t *testing.T) {
			arguments := object{"features": []string{"x"}}
			for name, value := range c.more {
				arguments[name] = value
			}
			sourcetest.Check(t, sourcetest.Read(t, "csv", sourcetest.Save(t, t.TempDir(), "rows.csv", c.text), arguments), c.want)
		})
	}
}

// With no names to look for, commas fit every row as well as semicolons do.
func TestDecimalCommasAreNoSeparatorsAtAnyLength(t *testing.T) {
	for rows := 3; rows < 40; rows++ {
		path := sourcetest.Save(t, t.TempDir(), "rows.csv", "x;y\n"+strings.Repeat("1,5;2,5\n", rows))
		want := "x=1.5" + strings.Repeat("|1.5", rows-1) + " y=2.5" + strings.Repeat("|2.5", rows-1)
		sourcetest.Check(t, sourcetest.Read(t, "csv", path, object{"features": []string{"*"}}), want)
	}
}

func TestCSVBlocksEndBetweenRecords(t *testing.T) {
	const rows = 150_000
	text := "x,y\n" + strings.Repeat("1,\"a,\nb \"\"c\"\"\"\n", rows) + "oops,z\n"
	sourcetest.Check(t, sourcetest.Read(t, "csv", sourcetest.Save(t, t.TempDir(), "rows.csv", text), object{"features": []string{"x"}}), fmt.Sprintf("error: line %d, column", 2+2*rows))
}

// Long files take the one-pass reader, which must agree with the general one that short files take.
func TestALongFileReadsAsItsLinesDo(t *testing.T) {
	lines := []string{"1.5,a,-2", " 2 , b ,1e3", ",,", `"3","c,d",.5`, "4,\"e\nf\",5.", "NA,,+7\r", "", `8,"g""h",9,,`, "1e-400,NA,", "007,i\"j,-0"}
	for _, separator := range []string{",", "\t", "|"} {
		var short, long []string
		arguments := object{"features": []string{"x", "z"}, "separator": separator}
		for _, line := range lines {
			text := strings.ReplaceAll("x,y,z\n"+line+"\n0,end,0\n", ",", separator)
			short = append(short, sourcetest.Read(t, "csv", sourcetest.Save(t, t.TempDir(), "rows.csv", text), arguments))
			long = append(long, sourcetest.Read(t, "csv", sourcetest.Save(t, t.TempDir(), "rows.csv", text+strings.Repeat("\n", 100)), arguments))
		}
		sourcetest.Check(t, strings.Join(long, "\n"), strings.Join(short, "\n"))
	}
}

func TestBlocksHoldEveryRowOnce(t *testing.T) {
	const rows = 200_000
	var text strings.Builder
	text.WriteString("x,y\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,some padding\n", i)
	}
	set, err := sourcetest.Load(t, "csv", sourcetest.Save(t, t.TempDir(), "rows.csv", text.String()), object{"features": []string{"x"}})
	if err != nil || set.Rows() != rows {
		t.Fatal(err)
	}
	for i, v := range set.Values {
		if v != float64(i) {
			t.Fatalf("row %d holds %v", i, v)
		}
	}
}

func FuzzCSV(f *testing.F) {
	for _, c := range csvCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path := sourcetest.Save(t, t.TempDir(), "rows", text)
		sourcetest.Read(t, "csv", path, object{"features": []string{"*"}})
		sourcetest.Read(t, "csv", path, object{"features": []string{"x"}, "order": "y", "columns": []string{"x", "y"}})
	})
}
