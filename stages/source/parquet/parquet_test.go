package parquet_test

import (
	"bytes"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/source/sourcetest"
)

var onlyX = sourcetest.Object{"features": []string{"x"}}

func TestFilesThatArrowRefuses(t *testing.T) {
	sourcetest.Check(t, sourcetest.Read(t, "parquet", "testdata/empty-page.parquet", onlyX), "x=1.5|2.5||||4|8")
	for _, name := range []string{"geometry", "variant"} {
		got := sourcetest.Read(t, "parquet", "testdata/"+name+".parquet", onlyX)
		if !strings.HasPrefix(got, "x=1.5|2.5|4|8 warning: ") || !strings.Contains(got, "a newer type") {
			t.Errorf("%s gave %s", name, got)
		}
	}
}

func TestDurationsTakeTheFinestUnit(t *testing.T) {
	sourcetest.Check(t, sourcetest.Read(t, "parquet", "testdata/durations", onlyX), "x=1500000|7|2000000")
}

func TestAPageThatFailsItsChecksumIsRefused(t *testing.T) {
	bytesOf := func(x float64) string { return string(trees.Bytes([]float64{x})) }
	damaged := strings.Replace(sourcetest.Contents(t, "../testdata/ids.parquet"), bytesOf(2.5), bytesOf(3.5), 1)
	got := sourcetest.Read(t, "parquet", sourcetest.Save(t, t.TempDir(), "rows", damaged), onlyX)
	sourcetest.Check(t, got, `error: rows: column "x": the file is damaged: a page fails its checksum`)
}

// The column's pages are of every sort: from a dictionary and plain, and with no nulls, some, and nothing else.
func TestEveryCutOfARowGroupGivesItsValues(t *testing.T) {
	const rows = 200_000
	want := make([]float64, rows)
	for i := range want {
		want[i] = float64(i / 3)
		if stretch := i / 7000 % 3; stretch == 1 && i%5 == 0 || stretch == 2 && i%7000 < 3000 {
			want[i] = math.NaN()
		}
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, version := range []parquet.DataPageVersion{parquet.DataPageV1, parquet.DataPageV2} {
		path := sourcetest.Save(t, t.TempDir(), "rows", written(t, want, version))
		for _, cores := range []int{1, 3} {
			runtime.GOMAXPROCS(cores)
			set, err := sourcetest.Load(t, "parquet", path, onlyX)
			if err != nil {
				t.Fatal(err)
			}
			if !bytes.Equal(trees.Bytes(set.Values), trees.Bytes(want)) {
				t.Errorf("version %d on %d cores gave other values", version, cores)
			}
		}
	}
}

func written(t *testing.T, cells []float64, version parquet.DataPageVersion) string {
	t.Helper()
	var values []float64
	definitions := make([]int16, len(cells))
	for i, v := range cells {
		if !math.IsNaN(v) {
			values, definitions[i] = append(values, v), 1
		}
	}
	var out bytes.Buffer
	root := schema.MustGroup(schema.NewGroupNode("rows", parquet.Repetitions.Required, schema.FieldList{schema.NewFloat64Node("x", parquet.Repetitions.Optional, -1)}, -1))
	w := file.NewParquetWriter(&out, root, file.WithWriterProps(parquet.NewWriterProperties(parquet.WithDataPageVersion(version),
		parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDataPageSize(1<<13), parquet.WithDictionaryPageSizeLimit(200_000))))
	column, _ := w.AppendRowGroup().NextColumn()
	if _, err := column.(*file.Float64ColumnChunkWriter).WriteBatch(values, definitions, nil); err != nil {
		t.Fatal(err)
	}
	w.Close()
	return out.String()
}

func FuzzParquet(f *testing.F) {
	for _, path := range []string{"../testdata/plain", "../testdata/delta", "../testdata/ids", "testdata/empty-page", "testdata/variant"} {
		f.Add(sourcetest.Contents(f, path+".parquet"))
	}
	f.Fuzz(func(t *testing.T, contents string) {
		sourcetest.Read(t, "parquet", sourcetest.Save(t, t.TempDir(), "rows", contents), onlyX)
	})
}
