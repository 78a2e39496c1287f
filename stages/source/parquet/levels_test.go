package parquet

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPackedRunsOfEveryWidth(t *testing.T) {
	const groups = 11
	random := rand.New(rand.NewPCG(1, 0))
	for width := range 33 {
		want, packed := make([]uint32, 8*groups), make([]byte, groups*width)
		for bit := range 8 * len(packed) {
			on := random.Uint32N(2)
			want[bit/width] |= on << (bit % width)
			packed[bit/8] |= byte(on) << (bit % 8)
		}
		run := append(binary.AppendUvarint(nil, 2*groups+1), packed...)
		want = slices.Concat(want, want[:len(want)-3])
		got := make([]uint32, len(want))
		decodeRuns(got, slices.Concat(run, run), width)
		if !slices.Equal(got, want) {
			t.Errorf("width %d gives %v, want %v", width, got, want)
		}
	}
}
