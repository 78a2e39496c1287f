package arrow_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/baum-pipelines/baum/stages/source/sourcetest"
)

// stream has one row, with x = 1 and a cell y that is given as JSON.
func stream(t *testing.T, y arrow.DataType, cell string) string {
	t.Helper()
	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: arrow.PrimitiveTypes.Float64}, {Name: "y", Type: y, Nullable: true}}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"x": 1, "y": `+cell+`}]`))
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	w := ipc.NewWriter(&out, ipc.WithSchema(schema))
	if err := w.Write(batch); err != nil {
		t.Fatal(err)
	}
	w.Close()
	return out.String()
}

var onlyX = sourcetest.Object{"features": []string{"x"}}

func TestTypesAgreeAcrossFiles(t *testing.T) {
	fixed, plain := arrow.FixedWidthTypes, arrow.PrimitiveTypes
	local := &arrow.TimestampType{Unit: arrow.Millisecond}
	big := stream(t, plain.Int64, `"9007199254740993"`)
	for _, c := range []struct{ first, second, want string }{
		{stream(t, fixed.Duration_s, "2"), stream(t, fixed.Duration_ms, "1500"), "y=2000|1500 x=1|1"},
		{stream(t, fixed.Time64us, "5"), stream(t, fixed.Time32ms, "5"), "y=5|5000 x=1|1"},
		{stream(t, fixed.Date32, "1"), stream(t, local, "1"), "y=1970-01-02T00:00:00|1970-01-01T00:00:00.001 x=1|1"},
		{big, stream(t, plain.Uint64, `"18446744073709551615"`), "y=9007199254740993|18446744073709551615 x=1|1"},
		{big, stream(t, plain.Float64, "0.5"), "y=9007199254740993|0.5 x=1|1"},
		{stream(t, fixed.Duration_s, "2"), big, `error: "y" holds durations or times of day in 1.arrows, but plain numbers in 2.arrows`},
		{stream(t, fixed.Timestamp_ms, "1"), stream(t, local, "1"), "error: times with a zone in 1.arrows"},
		{stream(t, fixed.Timestamp_s, "253402300799"), stream(t, fixed.Timestamp_ns, "1"), "error: too large to count in steps of 1ns"},
	} {
		dir := t.TempDir()
		sourcetest.Save(t, dir, "1.arrows", c.first)
		sourcetest.Save(t, dir, "2.arrows", c.second)
		sourcetest.Check(t, sourcetest.Read(t, "arrow", dir, sourcetest.Object{"features": []string{"x"}, "order": "y"}), c.want)
	}
	dir := t.TempDir()
	sourcetest.Save(t, dir, "1.arrows", stream(t, arrow.Null, "null"))
	sourcetest.Save(t, dir, "2.arrows", big)
	sourcetest.Check(t, sourcetest.Read(t, "arrow", dir, onlyX), "y=|9007199254740993 x=1|1")
}

func TestAColumnThatIsLeftOutIsNamed(t *testing.T) {
	path := sourcetest.Save(t, t.TempDir(), "rows", stream(t, arrow.ListOf(arrow.BinaryTypes.String), `["a"]`))
	sourcetest.Check(t, sourcetest.Read(t, "arrow", path, onlyX), `warning: the column "y" holds list`)
}

func TestACutStreamIsNeverReadInSilence(t *testing.T) {
	whole, dir := stream(t, arrow.PrimitiveTypes.Int8, "7"), t.TempDir()
	for size := range len(whole) {
		want := "error: rows"
		if size == len(whole)-8 {
			want = "y=7 x=1 warning: rows: the stream has no end marker, so it may have been cut short"
		}
		sourcetest.Check(t, sourcetest.Read(t, "arrow", sourcetest.Save(t, dir, "rows", whole[:size]), onlyX), want)
	}
	sourcetest.Check(t, sourcetest.Read(t, "arrow", sourcetest.Save(t, dir, "rows", whole+whole), onlyX), "error: past its end marker")
}

func FuzzArrow(f *testing.F) {
	for _, name := range []string{"file.arrow", "stream.arrows", "ids.arrow"} {
		f.Add(sourcetest.Contents(f, "../testdata/"+name))
	}
	f.Fuzz(func(t *testing.T, contents string) {
		sourcetest.Read(t, "arrow", sourcetest.Save(t, t.TempDir(), "rows", contents), onlyX)
	})
}
