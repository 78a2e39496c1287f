package dense

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// addLogs sets each piece's log-likelihood, which is Σ log c_t and the log of its ending.
func (t *trellis) addLogs() {
	var totals [lanes]float64
	for _, k := range t.blocks {
		for _, p := range k.begin {
			totals[p.lane] = 0
		}
		for lane, log := range t.sumLogs(k) {
			totals[lane] += log
		}
		for _, p := range k.end {
			p.logLikelihood = totals[p.lane]
			if p.closes && !t.endsAnywhere {
				p.logLikelihood += math.Log(t.ending(p))
			}
		}
	}
}

// ending is the chance that the last state of a piece is final.
func (t *trellis) ending(p *piece) float64 {
	if t.endsAnywhere {
		return 1
	}
	alpha := step(t.alphas, 1+p.lastStep())
	inside, all := 0.0, 0.0
	for j, allowed := range t.final {
		inside += float64(allowed * alpha.At(j, p.lane))
		all += alpha.At(j, p.lane)
	}
	return inside / all
}

// sumLogs gives each lane's Σ log c over a block, with the scale of b put back.
func (t *trellis) sumLogs(k *block) []float64 {
	logs := t.terms.Data // those of 1/c by step, and then those of the scales
	if k.steps < steps {
		clear(logs)
	}
	kernel.Log(logs[:k.B.Cols], k.Inverse)
	copy(logs[kernel.TileWidth:], k.logScales)
	for _, p := range k.end {
		for col := (1+p.lastStep()%steps)*lanes + p.lane; col < k.B.Cols; col += lanes {
			logs[col], logs[kernel.TileWidth+col] = 0, 0
		}
	}
	kernel.Product(t.sums, signs, nil, t.terms)
	return t.sums.Data
}

var signs = kernel.Repeat(append(slices.Repeat([]float64{-1}, steps), kernel.Ones[:steps]...), 1)
