package tiling

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
)

// ragged is a view of sequences of many lengths, which runs backwards through its stored rows. Every seventh has a gap.
func ragged() *Data {
	s := &data.Set{Features: data.NumberFeatures("x", "y"), Gaps: true, Starts: []int32{0}, Origin: &data.Origin{}}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 300 {
		s.Starts = append(s.Starts, s.Starts[i]+1+random.Int32N(60))
	}
	rows := s.Starts[300]
	for row := range rows {
		s.Index = append(s.Index, rows-1-row)
		s.Values = append(s.Values, float64(row), -float64(row))
		if row%7 == 0 {
			s.Values[2*row+1] = math.NaN()
		}
	}
	return &Data{Set: s}
}

func TestChunksOfSequencesHoldEachWholeAndTheLongestFirst(t *testing.T) {
	d := ragged()
	var spans []Span
	for _, chunk := range d.Cut(true, false) {
		spans = append(spans, chunk.Spans...)
	}
	for i, span := range spans {
		first, end := d.Sequence(span.Sequence)
		if span.First != first || span.End != end || i > 0 && span.Len() > spans[i-1].Len() {
			t.Fatalf("span %d is %v", i, span)
		}
	}
}

func TestTilesShowEachRowOnceWithItsLineAndItsGaps(t *testing.T) {
	d := ragged()
	for variant := range 4 {
		whole, walk := variant%2 == 1, (*Tiler).Each
		if variant >= 2 {
			walk = (*Tiler).EachApart
		}
		visits, tiler := make([]int, d.Rows()), NewTiler(2, 0)
		chunks := d.Cut(whole, !whole)
		for _, chunk := range chunks {
			_ = walk(tiler, t.Context(), chunk, func() error {
				for col, row := range tiler.Rows {
					visits[row]++
					want, line := d.Row(row), tiler.Lines[col]
					if tiler.Tile.X.At(0, col) != want[0] || slices.Contains(tiler.Tile.Gaps, col) != math.IsNaN(want[1]) {
						t.Fatalf("row %d is not in column %d", row, col)
					}
					if whole && chunk.Spans[line].Sequence != d.SequenceOf(row) || !whole && chunk.Spans[0].First+line != row {
						t.Fatalf("row %d is on line %d", row, line)
					}
				}
				if gaps := len(tiler.Tile.Gaps); variant == 2 && gaps != 0 && gaps != tiler.Tile.X.Cols {
					t.Fatal("rows with gaps share a tile with complete ones")
				}
				if tiler.Tile.X.Cols != kernel.Padded(len(tiler.Rows)) {
					t.Fatal("the tile is not padded to whole lanes")
				}
				return nil
			})
		}
		if len(chunks) < 2 || slices.Min(visits) != 1 || slices.Max(visits) != 1 {
			t.Errorf("%d chunks show a row from %d to %d times", len(chunks), slices.Min(visits), slices.Max(visits))
		}
	}
}

func TestRowsThatLackTheSameFeaturesComeTogether(t *testing.T) {
	gap := math.NaN()
	values := []float64{gap, 1, 2, 2, 3, gap, gap, 4, 5, 5, 6, gap, gap, 7}
	d := &Data{Set: &data.Set{Features: data.NumberFeatures("x", "y"), Values: values, Gaps: true, Origin: &data.Origin{}}}
	var rows, alike []int
	tiler := NewTiler(2, 0)
	_ = tiler.EachApart(t.Context(), d.Cut(false, true)[0], func() error {
		rows = append(rows, tiler.Rows...)
		for col := range tiler.Rows {
			alike = append(alike, tiler.Tile.Alike(col))
		}
		return nil
	})
	if !slices.Equal(rows, []int{1, 4, 0, 3, 6, 2, 5}) || !slices.Equal(alike, []int{1, 1, 3, 2, 1, kernel.Lanes - 3, kernel.Lanes - 4}) {
		t.Error(rows, alike)
	}
}

func TestAKnownStateRulesOutTheOthers(t *testing.T) {
	set := &data.Set{Features: data.NumberFeatures("x"), Values: []float64{0, 0}, Origin: &data.Origin{Labels: []int32{0, -1}}}
	tile, scores := NewTile(1, 0), kernel.NewTile(2)
	tile.Load(&Data{Set: set, StateOf: []int{1}}, []int{0, 1})
	tile.Constrain(scores)
	if !math.IsInf(scores.At(0, 0), -1) || scores.At(1, 0) != 0 || scores.At(0, 1) != 0 || scores.At(1, 1) != 0 {
		t.Error(scores.Row(0)[:2], scores.Row(1)[:2])
	}
}
