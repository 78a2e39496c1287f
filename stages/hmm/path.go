package hmm

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/memory"
)

// chances gives π for row 0, and for any other row the moves into it from a state.
type chances func(row, from int) []float64

// drawPath draws a sequence's states, given that the last is final. A nil final allows any.
func drawPath(final []bool, next chances, random *rand.Rand, length int) (iter.Seq2[int, int], error) {
	if final != nil {
		next = towards(final, next, length)
		if kernel.Sum(next(0, 0)) == 0 {
			return nil, fmt.Errorf("no path of %d rows ends in a final state; draw longer sequences", length)
		}
	}
	return func(yield func(row, state int) bool) {
		state := chance.Pick(next(0, 0), random)
		for row := 0; row < length && yield(row, state); row++ {
			state = chance.Pick(next(min(row+1, length-1), state), random)
		}
	}, nil
}

// towards weighs each move by the chance of going on from there to a final state at the last row.
func towards(final []bool, next chances, length int) chances {
	n := len(final)
	logReach, weighed := kernel.Dense(memory.Allocate[float64](length*n), length, n), make([]float64, n)
	weigh := func(row, from int) (logScale float64) {
		moves := next(row, from)
		logScale = -math.MaxFloat64
		for j, p := range moves {
			if p > 0 {
				logScale = max(logScale, logReach.At(row, j))
			}
		}
		for j, p := range moves {
			weighed[j] = 0
			if p > 0 {
				weighed[j] = p * math.Exp(logReach.At(row, j)-logScale)
			}
		}
		return logScale
	}
	for j, allowed := range final {
		if !allowed {
			logReach.Set(length-1, j, math.Inf(-1))
		}
	}
	for row := length - 1; row > 0; row-- {
		for i := range n {
			logScale := weigh(row, i)
			logReach.Set(row-1, i, logScale+math.Log(kernel.Sum(weighed)))
		}
	}
	return func(row, from int) []float64 {
		weigh(row, from)
		return weighed
	}
}
