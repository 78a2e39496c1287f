package source_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/stages"
	"github.com/baum-pipelines/baum/stages/source/sourcetest"
)

type object = sourcetest.Object

var (
	save   = sourcetest.Save
	read   = sourcetest.Read
	check  = sourcetest.Check
	packed = sourcetest.Packed
)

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
		for at := 0; at < len(whole); at += 24 {
			if name != "stream.arrows" { // One that ends between batches is sound; package arrow tests its warning.
				check(t, read(t, format, save(t, dir, name, string(whole[:at])), everyFeature), "error: "+name)
			}
			damaged := bytes.Clone(whole)
			damaged[min(at+at/24%24, len(whole)-1)] ^= 0x7f
			if got := read(t, format, save(t, dir, name, string(damaged)), object{"features": []string{"x"}}); !strings.HasPrefix(got, "error: ") && strings.Count(got[strings.LastIndex(got, "="):], "|") != 2 {
				t.Fatalf("%s, damaged at %d: %s", name, at, got)
			}
		}
	}
}

var fastaCases = map[string]string{
	"\ufeff>a b c\r\nAc\r\n\r\ng\r\n": "file=genes|genes|genes id=a|a|a description=b c|b c|b c position=1|2|3 symbol=A|C|G",
	packed(">a\nT"):                   "file=genes id=a description= position=1 symbol=T",
	">a\n":                            "error: genes has no record with any letters",
	">\xe9\nA\n":                      "file=genes id=é description= position=1 symbol=A",
	"ACGT\n":                          "error: genes: line 1 comes before any header",
	">a\nAC\nA@\n":                    "error: genes: line 3 holds a character",
	">a\n>b\nA\n":                     `file=genes id=b description= position=1 symbol=A warning: 1 records have no letters, so they make no sequence: "a"`,
}

func TestFASTA(t *testing.T) {
	for contents, want := range fastaCases {
		check(t, read(t, "fasta", save(t, t.TempDir(), "genes", contents), nil), want)
	}
}

// In each of these, read fails on a panic.

func fuzz(f *testing.F, format string, seeds map[string]string) {
	for contents := range seeds {
		f.Add(contents)
	}
	f.Fuzz(func(t *testing.T, contents string) { read(t, format, save(t, t.TempDir(), "file", contents), nil) })
}

func FuzzFASTA(f *testing.F) { fuzz(f, "fasta", fastaCases) }

func TestIdsKeepEveryDigitInEachFormat(t *testing.T) {
	const want = "account=1000000000000000000000001|1000000000000000000000002 fee=0.10000000000000000001| code=0xff01|0xfe01 " +
		"device=00000000-0000-0000-0000-000000000001|00000000-0000-0000-0000-0000000000ff x=1.5|2.5"
	for _, format := range []string{"parquet", "arrow"} {
		path := filepath.Join("testdata", "ids."+format)
		check(t, read(t, format, path, object{"features": []string{"x"}, "sequence": "account"}), want)
		if got := read(t, format, path, object{"features": []string{"fee"}}); !strings.HasSuffix(got, " fee=0.1|") {
			t.Errorf("as a feature: %s", got)
		}
	}
}

func TestNoFileOfAFolderIsPassedOverInSilence(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a.csv": "x\n1\n", "b.txt.gz": packed("x\n2\n"), "_SUCCESS": "", "README.md": ""} {
		save(t, dir, name, text)
	}
	check(t, read(t, "csv", dir, object{"features": []string{"x"}}), "x=1|2")
	save(t, dir, "_c.csv", "x\n3\n")
	save(t, dir, "d.csv.bz2", "")
	check(t, read(t, "csv", dir, object{"features": []string{"x"}}), `warning: are not read, by their names: "d.csv.bz2", "_c.csv"`)
}
