package dense

import "github.com/baum-pipelines/baum/plugins/kernel"

// report hands out the page's γ.
func (t *trellis) report() {
	const negligible = 1e-150 // What rounding up alone put there is no probability.
	t.handOut(t.Posteriors, nil, 1, func(k *block) kernel.Matrix {
		k.posteriors(kernel.Ones, negligible)
		return t.scorer.Fold(k.gamma)
	})
}

// handOut copies each row of every block's results to its list, and cuts them at most. A result's place is its row in
// the data, plus its line's shift unless those are nil.
func (t *trellis) handOut(lists [][]float64, shifts []int, most float64, results func(*block) kernel.Matrix) {
	var present [lanes]*piece
	for i, k := range t.blocks {
		for _, p := range k.begin {
			present[p.lane] = p
		}
		found := results(k)
		for lane, p := range &present {
			if p == nil || p.margin || p.lastStep() < i*steps {
				continue
			}
			done := i*steps - p.step
			first, count := p.first+done, min(steps, p.length-done)
			if shifts != nil {
				first += shifts[p.line]
			}
			for row, list := range lists {
				copyLane(list[first:first+count], found.Data[row*found.Stride+lane:], most)
			}
		}
	}
}

func copyLane(dst, lane []float64, most float64) {
	for s := range dst {
		dst[s] = lane[s*lanes]
		if dst[s] > most {
			dst[s] = most
		}
	}
}
