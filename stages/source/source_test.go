package source_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages"
)

type object = map[string]any

func save(t testing.TB, dir, name, contents string) string {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, name)
}

// read gives a source's carried columns and then its features as text, or else its error.
func read(t testing.TB, format, path string, arguments object) string {
	t.Helper()
	all := object{"path": path}
	for name, value := range arguments {
		all[name] = value
	}
	set, _, err := stages.All().Call(t.Context(), contract.Unobserved{}, "source", format, all)
	var columns []*data.Column
	if err == nil {
		columns, err = set.(*data.Set).Flatten(t.Context())
	}
	if err != nil {
		if strings.Contains(err.Error(), "internal fault") || format != "parquet" && format != "arrow" && strings.Contains(err.Error(), "runtime error") {
			t.Fatal(err)
		}
		return "error: " + err.Error()
	}
	var texts []string
	for _, c := range columns {
		cells := make([]string, c.Len())
		for i := range cells {
			cells[i] = c.Text(i)
		}
		texts = append(texts, c.Name+"="+strings.Join(cells, "|"))
	}
	return strings.Join(texts, " ")
}

func check(t *testing.T, got, want string) {
	t.Helper()
	if message, isError := strings.CutPrefix(want, "error: "); got != want && (!isError || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, message)) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func packed(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	w.Close()
	return out.String()
}

var csvCases = []struct {
	name, text string
	more       object
	want       string
}{
	{"gaps", "x,y\n1,a\nNA,\nnan,NA\n,b\n", nil, "y=a|||b x=1|||"},
	{"quoted", "x,y\n1, \"a,\"\"b\"\"\nc\" \n", nil, "y=a,\"b\"\nc x=1"},
	{"UTF-16", "\xff\xfe" + string(trees.Bytes(utf16.Encode([]rune("x\ty\r\n1\té\r\n")))), nil, "y=é x=1"},
	{"Windows-1252", "x;y\n1,5;\xe9\n", nil, "y=é x=1.5"},
	{"old Mac", "x,y\r1,a\r2,b\r", nil, "y=a|b x=1|2"},
	{"gzip", packed("x\n1\n"), nil, "x=1"},
	{"cut gzip", packed("x\n1\n")[:20], nil, "error: rows.csv: the file is truncated"},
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
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	for _, c := range csvCases {
		t.Run(c.name, func(t *testing.T) {
			arguments := object{"features": []string{"x"}}
			for name, value := range c.more {
				arguments[name] = value
			}
			check(t, read(t, "csv", save(t, t.TempDir(), "rows.csv", c.text), arguments), c.want)
		})
	}
}

func TestCSVBlocksEndBetweenRecords(t *testing.T) {
	const rows = 150_000
	text := "x,y\n" + strings.Repeat("1,\"a,\nb \"\"c\"\"\"\n", rows) + "oops,z\n"
	check(t, read(t, "csv", save(t, t.TempDir(), "rows.csv", text), object{"features": []string{"x"}}), fmt.Sprintf("error: line %d, column", 2+2*rows))
}

func TestOrderSortsWhatTextSpells(t *testing.T) {
	for _, cells := range [][2]string{
		{"2027-01-01T00:00:01.25", "2027-01-01T00:00:01.5"}, {"2027-01-01 09:00:00+02:00", "2027-01-01 08:00:00Z"},
		{"1700000000000000001", "1700000000000000002"}, {"-10", "-9"}, {"s2", "s10"},
	} {
		path := save(t, t.TempDir(), "rows.csv", fmt.Sprintf("x,when,who\n2,%s,b\n1,%s,a\n", cells[1], cells[0]))
		for _, sequence := range []string{"", "who"} {
			set, _, err := stages.All().Call(t.Context(), contract.Unobserved{}, "source", "csv", object{"path": path, "features": []string{"x"}, "order": "when", "sequence": sequence})
			if err != nil || set.(*data.Set).Row(0)[0] != 1 {
				t.Errorf("%v is not in order: %v", cells, err)
			}
		}
	}
}

// The files hold one table, as pyarrow writes it.
var binaries = map[string]string{"plain.parquet": "parquet", "delta.parquet": "parquet", "file.arrow": "arrow", "stream.arrows": "arrow"}

var everyFeature = object{"features": []string{"x", "half", "price", "v"}}

const everyType = "id=9007199254740993||-5 big=18446744073709551615|0|1 ok=true||false day=2027-01-31||1969-12-31 " +
	"when=2027-01-31T12:00:00.5||9999-12-31T00:00:00 name=é||b x=1.5||-3 half=0.5|5.960464477539063e-08|2 price=1.25||-7.1 v[0]=1||3 v[1]=2||"

func TestEveryTypeIsReadAndExported(t *testing.T) {
	for name, format := range binaries {
		check(t, read(t, format, filepath.Join("testdata", name), everyFeature), everyType)
		set, _, _ := stages.All().Call(t.Context(), contract.Unobserved{}, "source", format, object{"path": filepath.Join("testdata", name), "features": everyFeature["features"]})
		for _, other := range []string{"parquet", "arrow", "csv"} {
			path := filepath.Join(t.TempDir(), "copy")
			if _, _, err := stages.All().Call(t.Context(), contract.Unobserved{}, "export", other, object{"data": set, "path": path}); err != nil {
				t.Fatal(err)
			}
			check(t, read(t, other, path, object{"features": []string{"x", "half", "price", "v*"}}), everyType)
		}
	}
}

func TestADamagedFileIsNamedAndNeverShorter(t *testing.T) {
	dir := t.TempDir()
	for name, format := range binaries {
		whole, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		for at := 0; at < len(whole); at += 8 {
			if name != "stream.arrows" { // One that ends between batches is sound; package arrow tests its warning.
				check(t, read(t, format, save(t, dir, name, string(whole[:at])), everyFeature), "error: "+name)
			}
			damaged := bytes.Clone(whole)
			damaged[min(at+at/8%8, len(whole)-1)] ^= 0x7f
			if got := read(t, format, save(t, dir, name, string(damaged)), object{"features": []string{"x"}}); !strings.HasPrefix(got, "error: ") && strings.Count(got[strings.LastIndex(got, "="):], "|") != 2 {
				t.Fatalf("%s, damaged at %d: %s", name, at, got)
			}
		}
	}
}

var fastaCases = map[string]string{
	"\ufeff>a b c\r\nAc\r\n\r\ng\r\n": "file=genes|genes|genes id=a|a|a description=b c|b c|b c position=1|2|3 symbol=A|C|G",
	packed(">a\nT"):                   "file=genes id=a description= position=1 symbol=T",
	"ACGT\n":                          "error: genes: line 1 comes before any header",
	">a\nAC\nA@\n":                    "error: genes: line 3 holds a character",
	">a\n>b\nA\n":                     "file=genes id=b description= position=1 symbol=A",
}

func TestFASTA(t *testing.T) {
	for contents, want := range fastaCases {
		check(t, read(t, "fasta", save(t, t.TempDir(), "genes", contents), nil), want)
	}
}

// In each of these, read fails on a panic.

func FuzzCSV(f *testing.F) {
	for _, c := range csvCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path := save(t, t.TempDir(), "rows", text)
		read(t, "csv", path, object{"features": []string{"*"}})
		read(t, "csv", path, object{"features": []string{"x"}, "order": "y", "columns": []string{"x", "y"}})
	})
}

func fuzz(f *testing.F, format string, seeds map[string]string) {
	for contents := range seeds {
		f.Add(contents)
	}
	f.Fuzz(func(t *testing.T, contents string) { read(t, format, save(t, t.TempDir(), "file", contents), nil) })
}

func FuzzFASTA(f *testing.F) { fuzz(f, "fasta", fastaCases) }
