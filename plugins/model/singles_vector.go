package model

import (
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// Vector implements [estimator.Smooth].
func (b *singles) Vector() (v parameter.Vector, err error) {
	if _, ok := b.members[0].(Differentiable); !ok && !b.frozen {
		return nil, estimator.ErrNoVector
	}
	for first := 0; first < b.Size && !b.frozen; first += b.together {
		v = append(v, b.vectorOf(first)...)
	}
	return v, nil
}

// vectorOf is the vector of the members that share parameters, from one on.
func (b *singles) vectorOf(first int) (v parameter.Vector) {
	var own, common []int
	for i, number := range b.free(first) {
		switch {
		case b.partial && b.IsFrozen(number.Parameter):
		case b.partial && !b.isShared(number.Parameter):
			own = append(own, i)
		default:
			common = append(common, i)
		}
	}
	for k := first; own != nil && k < first+b.together; k++ {
		v = append(v, b.block(k, 1, own))
	}
	return append(v, b.block(first, b.together, common))
}

func (b *singles) free(k int) []parameter.Number { return b.members[k].(Differentiable).Free() }

// block holds the free numbers at some places, which count members have in common.
func (b *singles) block(first, count int, places []int) parameter.Block {
	chart := b.free(first) // Its links stay as they are now, though the numbers may move in memory.
	return parameter.Block{
		Size: len(places),
		Get: func(x []float64) {
			numbers := b.free(first)
			for i, place := range places {
				x[i] = chart[place].Free(*numbers[place].Value)
			}
		},
		Set: func(x []float64) error {
			for k := first; k < first+count; k++ {
				numbers := b.free(k)
				for i, place := range places {
					*numbers[place].Value = numbers[place].Bound(x[i])
				}
				if err := b.prepare(k); err != nil {
					return err
				}
			}
			return nil
		},
		Gradient: func(dst, statistics []float64) {
			clear(dst)
			slopes := make([]float64, len(chart))
			for k := first; k < first+count; k++ {
				sums, weight := b.sums(k, statistics)
				clear(slopes)
				b.members[k].(Differentiable).Gradient(slopes, sums, weight)
				for i, place := range places {
					dst[i] += slopes[place]
				}
			}
		},
	}
}
