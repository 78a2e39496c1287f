package categorical

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// An estimator fits a bank's table of probabilities. The table can do that itself.
type estimator interface {
	Normalize(k int, weights []float64)
	Maximize(counts []float64)
	LogPrior() float64
	FreeParameters() int
	VectorOf(place func(k, symbol int) int) parameter.Vector
}

// open fits the table of an open alphabet as its tree says. At each branch, the choice of a child is smoothed as a row
// of a table is, so the prior is Σ pseudo-count · log(Q / the parent's Q), and the M-step is exact.
type open struct {
	*tree
	table *chance.Table
}

// Normalize sets the seen symbols in proportion to some weights, less what they give to new ones.
func (o open) Normalize(k int, weights []float64) {
	if masses := o.sums(func(leaf node) float64 { return weights[leaf.symbol] }); masses[0] > 0 {
		o.spread(o.table.Row(k), masses)
	}
}

// Maximize sets Q = the parent's Q · (count + pseudo-count) / the same over all its children.
func (o open) Maximize(counts []float64) {
	for k := range o.table.Rows {
		own := counts[k*o.table.Cols:]
		totals := o.sums(func(leaf node) float64 { return own[leaf.symbol] })
		masses := slices.Repeat([]float64{1}, len(totals))
		for n := 1; n < len(masses); n++ {
			parent := o.nodes[n].parent
			masses[n] = masses[parent] * (totals[n] + o.nodes[n].pseudoCount) / (totals[parent] + o.nodes[parent].below)
		}
		o.spread(o.table.Row(k), masses)
	}
}

func (o open) LogPrior() (total float64) {
	logs := make([]float64, kernel.Padded(len(o.nodes)))
	for k := range o.table.Rows {
		copy(logs, o.masses(o.table.Row(k)))
		kernel.Log(logs, logs)
		for n, at := range o.nodes {
			total += (at.pseudoCount - at.below) * logs[n]
		}
		clear(logs)
	}
	return total
}

func (o open) FreeParameters() int { return o.table.Rows * (len(o.leaves) - 1) }

func (o open) VectorOf(place func(k, symbol int) int) (v parameter.Vector) {
	for k := range o.table.Rows {
		v = append(v, o.block(k, place))
	}
	return v
}

// block charts a member by the log-odds of its leaves' masses.
func (o open) block(k int, place func(k, symbol int) int) parameter.Block {
	row, leaves := o.table.Row(k), chance.NewTable(1, len(o.leaves), 0, false)
	load := func() []float64 {
		masses := o.masses(row)
		for i, n := range o.leaves {
			leaves.Data[i] = masses[n]
		}
		return masses
	}
	load()
	inner := leaves.Vector()[0]
	return parameter.Block{
		Size: inner.Size,
		Get: func(x []float64) {
			load()
			inner.Get(x)
		},
		Set: func(x []float64) error {
			err := inner.Set(x)
			for i, n := range o.leaves {
				row[o.nodes[n].symbol] = leaves.Data[i]
			}
			o.Normalize(k, row)
			return err
		},
		Gradient: func(dst, statistics []float64) {
			// The prior acts as more counts: a leaf's Q times the slope Σ (pseudo-count − below) / Q over its path.
			masses, slopes := load(), make([]float64, len(o.nodes))
			for n, at := range o.nodes {
				slopes[n] = slopes[at.parent] + (at.pseudoCount-at.below)/masses[n]
			}
			counts := make([]float64, len(o.leaves))
			for i, n := range o.leaves {
				counts[i] = statistics[place(k, o.nodes[n].symbol)] + masses[n]*slopes[n]
			}
			inner.Gradient(dst, counts)
		},
	}
}
