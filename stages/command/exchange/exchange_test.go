package exchange

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/export"
)

var run = &plugins.Run{Observer: contract.Unobserved{}}

func newReader() Reader {
	r := Reader{numeric: []string{"x"}}
	r.Path, r.Features = "input", []string{"x"}
	return r
}

// read gives what a whole input holds as JSON lines, and what it does when it arrives in some way.
func read(t testing.TB, input string, arrive func(io.Reader) io.Reader) (whole, streamed string) {
	r, format := newReader(), Sniff([]byte(input))
	var text strings.Builder
	write := func(set *data.Set) error {
		columns, err := set.Flatten(t.Context())
		if err != nil {
			return err
		}
		return (&export.Stream{To: &text, Format: JSON}).Write(t.Context(), columns)
	}
	set, err := r.Whole(t.Context(), run, format, []byte(input))
	if err == nil {
		err = write(set)
	}
	whole = text.String()
	if err != nil {
		whole = err.Error()
	}
	text.Reset()
	if err := r.Each(t.Context(), run, format, arrive(strings.NewReader(input)), write); err != nil {
		return whole, err.Error()
	}
	return whole, text.String()
}

// arrowStream writes a batch for each list of rows in JSON.
func arrowStream(t testing.TB, x arrow.DataType, batches ...string) string {
	var stream bytes.Buffer
	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: x, Nullable: true}}, nil)
	writer := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	for _, rows := range batches {
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
		if err != nil || writer.Write(batch) != nil {
			t.Fatal(rows, err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return stream.String()
}

func soundInputs(t testing.TB) map[string]string {
	const noted = `{"note":"a, \"b\"\nc","x":1.5}` + "\n" + `{"note":"7","x":null}` + "\n"
	return map[string]string{
		"x,note\r\n1.5,\"a, \"\"b\"\"\nc\"\r\n\r\nNA,7":                              noted,
		"\ufeffnote;x\n\"a, \"\"b\"\"\nc\";1,5\n7;\n":                                noted,
		"\n" + `{"x":15e-1,"note":"a, \"b\"\nc"}` + "\r\n\n" + `{"note":"7"}`:        noted,
		`{"id":9007199254740993,"ok":true,"x":[1,null]}`:                             `{"id":9007199254740993,"ok":true,"x[0]":1,"x[1]":null}` + "\n",
		arrowStream(t, arrow.PrimitiveTypes.Int8, `[{"x":1}]`, `[]`, `[{"x":null}]`): "{\"x\":1}\n{\"x\":null}\n",
	}
}

func TestInputMeansTheSameHoweverItArrives(t *testing.T) {
	for input, want := range soundInputs(t) {
		for _, arrive := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
			if whole, streamed := read(t, input, arrive); whole != want || streamed != want {
				t.Errorf("%q gives\n%s\nand as a stream\n%s", input, whole, streamed)
			}
		}
	}
}

func TestBadInputIsRefusedWithItsPlace(t *testing.T) {
	two := arrowStream(t, arrow.PrimitiveTypes.Float64, `[{"x":1}]`, `[{"x":2},{"x":1e200}]`)
	for input, words := range map[string]string{
		"x,y\n\nten,1\n":               `line 3, column "x"`,
		"x,y\n1,2\n3,\"open\n":         "line 3 has a quote that is never closed",
		"{\"x\":1}\n\n[2]\n":           "line 3 must be an object",
		"{\"x\":1}\n{\"x\":1,\"x\":2}": `line 2 has the key "x" twice`,
		"{\"x\":1}\n{\"x\":{}}":        `line 2, column "x"`,
		two:                            `row 3, column "x"`,
		two[:len(two)-12]:              "cut short or damaged after row 1",
	} {
		if whole, streamed := read(t, input, iotest.OneByteReader); !strings.Contains(whole, words) || !strings.Contains(streamed, words) {
			t.Errorf("%q gives\n%s\nand as a stream\n%s", input, whole, streamed)
		}
	}
}

func TestASmallInputCannotBecomeAHugeTable(t *testing.T) {
	var ownKeys strings.Builder
	for key := range 4000 {
		fmt.Fprintf(&ownKeys, "{\"x\":1,\"%d\":1}\n", key)
	}
	oneLongList := `[{"x":[1` + strings.Repeat(",1", 20000) + "]}" + strings.Repeat(`,{"x":null}`, 20000) + "]"
	for input, words := range map[string]string{
		ownKeys.String(): "far more than its rows fill",
		oneLongList:      "too long",
		arrowStream(t, arrow.ListOf(arrow.PrimitiveTypes.Int8), oneLongList): "too many cells",
	} {
		if whole, _ := read(t, input, iotest.HalfReader); !strings.Contains(whole, words) {
			t.Errorf("%.50q gives %.200s", input, whole)
		}
	}
}

func FuzzInput(f *testing.F) {
	for input := range soundInputs(f) {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		if whole, streamed := read(t, input, iotest.HalfReader); strings.Contains(whole+streamed, "internal fault") && !strings.Contains(input, "internal") {
			t.Error(whole, streamed)
		}
	})
}
