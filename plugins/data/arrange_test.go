package data

import (
	"slices"
	"testing"
)

func TestArrangeMovesRowsOnlyIfSequencesInterleave(t *testing.T) {
	for _, c := range []struct {
		keys          []int64
		starts, index []int32
	}{
		{[]int64{7, 7, 2, 9, 9}, []int32{0, 2, 3, 5}, nil},
		{[]int64{7, 7, 2, 7, 9}, []int32{0, 3, 4, 5}, []int32{0, 1, 3, 2, 4}},
	} {
		s := &Set{Features: NumberFeatures("x"), Values: make([]float64, len(c.keys))}
		s.Arrange(&Column{Type: Type{Kind: Integer}, Integers: c.keys}, nil)
		if !slices.Equal(s.Starts, c.starts) || !slices.Equal(s.Index, c.index) {
			t.Errorf("%v: got the starts %v and the index %v, want %v and %v", c.keys, s.Starts, s.Index, c.starts, c.index)
		}
	}
}
