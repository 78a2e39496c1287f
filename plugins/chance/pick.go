package chance

import (
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// NewRandom returns one of a seed's independent streams.
func NewRandom(seed uint64, stream ...int) *rand.Rand {
	mixed := uint64(0)
	for _, s := range stream {
		mixed = rand.NewPCG(mixed, uint64(s)).Uint64()
	}
	return rand.New(rand.NewPCG(seed, mixed))
}

// Pick draws an index in proportion to its weight.
func Pick(weights []float64, random *rand.Rand) int {
	left, last := random.Float64()*kernel.Sum(weights), 0
	for i, w := range weights {
		if w > 0 {
			left, last = left-w, i
			if left < 0 {
				break
			}
		}
	}
	return last
}

// A Picker draws from one table many times.
type Picker struct{ cumulative kernel.Matrix }

// Picker prepares for drawing.
func (p *Table) Picker() Picker {
	return NewPicker(kernel.Dense(slices.Clone(p.Data), p.Rows, p.Cols))
}

// NewPicker overwrites the weights.
func NewPicker(weights kernel.Matrix) Picker {
	for i := range weights.Rows {
		row, total := weights.Row(i), 0.0
		for j, weight := range row {
			total += weight
			row[j] = total
		}
	}
	return Picker{weights}
}

// Pick draws an entry of row i.
func (p Picker) Pick(i int, random *rand.Rand) int {
	row := p.cumulative.Row(i)
	j, _ := slices.BinarySearch(row, (1-random.Float64())*row[len(row)-1])
	return j
}
