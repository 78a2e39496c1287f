package export_test

import (
	"bytes"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/export"
	"github.com/baum-pipelines/baum/stages/source/sourcetest"
	"github.com/baum-pipelines/baum/stages/source/table"
)

func text(name, first, second string) *data.Column {
	return &data.Column{Name: name, Type: data.Type{Kind: data.Text}, Integers: []int64{0, 1}, Symbols: []string{first, second}}
}

var columns = []*data.Column{
	table.Infer(text("release", "1.9", "1.10")),
	table.Infer(text("price", "2.50", "1.05")),
	table.Infer(text("minor", "1.10", "1.11")),
	table.Infer(text("long", "0.12345678901234567891", "0.5")),
	table.Infer(text("plot", "1_2", "12")),
	text("note", "=1+1", "-5"),
	{Name: "when", Type: data.Type{Kind: data.Time, Tick: time.Second, UTC: true}, Integers: []int64{61, data.Null}},
	{Name: "x", Numbers: []float64{math.NaN(), 0.1}},
}

func TestEachFormatReadsBack(t *testing.T) {
	const typed = "release=1.9|1.10 price=2.5|1.05 minor=1.10|1.11 long=0.12345678901234567891|0.5 plot=1_2|12 note==1+1|-5 when=1970-01-01T00:01:01Z| x=|0.1"
	for format, want := range map[string]string{
		"parquet": typed, "arrow": typed,
		"csv": "release=1.9|1.10 price=2.50|1.05 minor=1.10|1.11 long=0.12345678901234567891|0.5 plot=1_2|12 note='=1+1|-5 when=1970-01-01T00:01:01Z| x=|0.1",
	} {
		var file bytes.Buffer
		if err := export.Writers[format](t.Context(), &file, columns); err != nil {
			t.Fatal(err)
		}
		path := sourcetest.Save(t, t.TempDir(), "rows", file.String())
		sourcetest.Check(t, sourcetest.Read(t, format, path, sourcetest.Object{"features": []string{"x"}}), want)
	}
}

var errFull = errors.New("full")

// A disk takes so many bytes.
type disk int

func (d *disk) Write(p []byte) (int, error) {
	if *d -= disk(len(p)); *d < 0 {
		return 0, errFull
	}
	return len(p), nil
}

func TestAWriteThatFailsAnywhereIsAnError(t *testing.T) {
	for format, write := range export.Writers {
		var file bytes.Buffer
		if err := write(t.Context(), &file, columns); err != nil {
			t.Fatal(err)
		}
		for room := file.Len() - 1; room >= 0; room -= 13 {
			if err := write(t.Context(), new(disk(room)), columns); err == nil {
				t.Errorf("%s fitted %d bytes into %d", format, file.Len(), room)
			}
		}
	}
}
