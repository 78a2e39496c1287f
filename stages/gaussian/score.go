package gaussian

import (
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// Score sets log N(x; μ, Σ) = −½ log |2πΣ| − ‖L⁻¹(x−μ)/√2‖².
func (w *worker) Score(tile *model.Tile, dst kernel.Matrix) { w.ScoreSome(tile, 0, dst) }

// ScoreSome implements [estimator.Selective].
func (w *worker) ScoreSome(tile *model.Tile, first int, dst kernel.Matrix) {
	w.open(tile)
	gapped := w.findGaps()
	if gapped < w.x.Cols {
		w.score(first, dst)
	}
	switch {
	case gapped > 0 && w.dense:
		w.scoreFilled(first, dst)
	case gapped > 0:
		w.scoreGaps(first, dst)
	}
	w.penalize(tile.X, dst)
}

// score scores the members from first on.
func (w *worker) score(first int, dst kernel.Matrix) {
	if !w.dense {
		for i := 0; i < dst.Rows; i += kernel.BlockRows {
			count := min(kernel.BlockRows, dst.Rows-i)
			kernel.Distances(dst.RowRange(i, count), w.x, w.terms.From(first+i), w.bias[first+i:])
			w.tile.PrefetchMore()
		}
		return
	}
	residuals := w.residuals(w.x.Cols)
	for i := 0; i < dst.Rows; {
		m := &w.members[first+i]
		if w.movesCentre(first, first+i) {
			w.expand(w.x, first+i)
		}
		if count := w.tiedRun(first+i, first+dst.Rows); count > 0 {
			w.scoreTied(residuals, first+i, dst.RowRange(i, count))
			i += count
			continue
		}
		kernel.Mahalanobis(dst.Row(i), m.whiten, residuals, m.offsets, w.bias[first+i])
		w.tile.PrefetchMore()
		i++
	}
}
