package figure

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
)

func setOf(values []float64) *data.Set { return stagetest.Set(slices.Collect(slices.Chunk(values, 1))) }

func TestThinningKeepsSpikesAfterGaps(t *testing.T) {
	values := make([]float64, 1000)
	values[100], values[137], values[138] = math.NaN(), 9, -9
	rows := extremes(0, len(values), 100, []func(int) float64{func(row int) float64 { return values[row] }})
	if !slices.Contains(rows, 137) || !slices.Contains(rows, 138) || len(rows) > 22 {
		t.Error("kept", rows)
	}
}

func TestJoinedSpansCoverEveryRowAndKeepTheShares(t *testing.T) {
	const rows = 100_000
	random, counts := rand.New(rand.NewPCG(1, 1)), make([]float64, 3)
	p := &path{set: setOf(make([]float64, rows)), names: []string{"a", "b", "c"}}
	for row := range rows {
		state := random.IntN(4) / 3
		if row == 54321 {
			state = 2
		}
		p.states = append(p.states, int64(state))
		counts[state]++
	}
	lanes := p.lanes(0, rows)
	for row, state := range p.states {
		after, _ := slices.BinarySearch(lanes[state].X, float64(row+1))
		if after == 0 || lanes[state].Ends[after-1] < float64(row+1) {
			t.Fatal("no span holds row", row)
		}
	}
	for state, lane := range lanes {
		held := 0.0
		for i, share := range lane.Shares {
			held += share * (lane.Ends[i] - lane.X[i])
		}
		if math.Abs(held/counts[state]-1) > 0.01 || len(lane.X) > mostSpans {
			t.Errorf("the %d spans of state %d hold %v rows, want %v", len(lane.X), state, held, counts[state])
		}
	}
}

func TestAutocorrelationStaysWithinSequences(t *testing.T) {
	z := []float64{1, 1, 1, -1, -1, -1}
	set := setOf(z)
	set.Starts = []int32{0, 3, 6}
	got := autocorrelation(&data.Column{Numbers: z}, set, z).Series[2].Y
	if want := []float64{4.0 / 6, 2.0 / 6, 0, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestHistogramSetsAFarValueAside(t *testing.T) {
	values := append(slices.Repeat([]float64{0, 1, 1, 2}, 100), 1e9, math.NaN())
	h := newHistogram(setOf(values), 0, true)
	if h.left != -0.5 || h.width != 1 || h.outside != 1 || math.Abs(h.heights[1]-200.0/401) > 1e-12 {
		t.Errorf("got %+v", h)
	}
}
