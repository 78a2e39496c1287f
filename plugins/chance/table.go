// Package chance owns rows of probabilities, and random draws from them.
package chance

import (
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/kernel"
)

// A Table has rows that each sum to 1: mixture weights, transitions or discrete emissions.
// A zero stays zero.
type Table struct {
	kernel.Matrix
	Frozen    bool
	smoothing float64
	anchor    []float64 // more pseudo-counts, from MAP adaptation
}

// NewTable returns uniform rows. Smoothing is a pseudo-count for each entry.
func NewTable(rows, cols int, smoothing float64, frozen bool) *Table {
	uniform := slices.Repeat([]float64{1 / float64(cols)}, rows*cols)
	return &Table{Matrix: kernel.Dense(uniform, rows, cols), Frozen: frozen, smoothing: smoothing}
}

func (p *Table) pseudoCount(i int) float64 {
	if p.anchor != nil {
		return p.smoothing + p.anchor[i]
	}
	return p.smoothing
}

// Anchor adds the present rows to the prior, each worth some counts.
func (p *Table) Anchor(counts float64) {
	p.anchor = slices.Clone(p.Data)
	for i := range p.anchor {
		p.anchor[i] *= counts
	}
}

// AddPseudoCount adds to that of one entry in every row, until Anchor is called.
func (p *Table) AddPseudoCount(j int, count float64) {
	if p.anchor == nil {
		p.Anchor(0)
	}
	for i := range p.Rows {
		p.anchor[i*p.Cols+j] += count
	}
}

// Maximize sets each row in proportion to its counts and pseudo-counts. A row with none keeps its values.
func (p *Table) Maximize(counts []float64) {
	if p.Frozen {
		return
	}
	next := make([]float64, p.Cols)
	for i := range p.Rows {
		for j, old := range p.Row(i) {
			next[j] = 0
			if old > 0 {
				next[j] = counts[i*p.Cols+j] + p.pseudoCount(i*p.Cols+j)
			}
		}
		p.Normalize(i, next)
	}
}

// Normalize sets a row in proportion to some weights, unless they are all zero.
func (p *Table) Normalize(i int, weights []float64) {
	if total := kernel.Sum(weights); total > 0 {
		for j, w := range weights {
			p.Set(i, j, w/total)
			if w/total < 1e-300 { // Denormal numbers are slow, and have no log in the kernels.
				p.Set(i, j, 0)
			}
		}
	}
}

// LogPrior is Σ pseudo-count · log p.
func (p *Table) LogPrior() float64 {
	if p.Frozen || p.smoothing == 0 && p.anchor == nil {
		return 0
	}
	total := 0.0
	for i, log := range p.Logs(nil) {
		if p.Data[i] > 0 {
			total += p.pseudoCount(i) * log
		}
	}
	return total
}

// Logs returns the log of each entry, in dst if it has room.
func (p *Table) Logs(dst []float64) []float64 {
	dst = append(append(dst[:0], p.Data...), kernel.Ones[:kernel.Padded(len(p.Data))-len(p.Data)]...)
	kernel.Log(dst, dst)
	return dst[:len(p.Data)]
}

// FreeParameters counts the entries that may change, less one for each row's sum.
func (p *Table) FreeParameters() int {
	if p.Frozen {
		return 0
	}
	free := -p.Rows
	for _, v := range p.Data {
		if v > 0 {
			free++
		}
	}
	return free
}

// Tree returns some rows as a parameter.
func (p *Table) Tree(first, count int) []any {
	rows := make([]any, count)
	for i := range rows {
		rows[i] = slices.Clone(p.Row(first + i))
	}
	return rows
}

// Give checks a row that a user gave, and sets it. It does nothing for nil.
func (p *Table) Give(i int, row []float64, path string) error {
	switch {
	case row == nil:
		return nil
	case len(row) != p.Cols:
		return blame.Invalid(path, "has %d entries, but needs %d", len(row), p.Cols)
	case slices.Min(row) < 0:
		return blame.Invalid(path, "holds %v, but a probability cannot be negative", slices.Min(row))
	case !(math.Abs(kernel.Sum(row)-1) <= 1e-6):
		return blame.Invalid(path, "sums to %.9g, but probabilities must sum to 1", kernel.Sum(row))
	}
	for j, v := range row {
		p.Set(i, j, v)
		if v < 1e-300 {
			p.Set(i, j, 0)
		}
	}
	return nil
}

// GiveRows is Give for count rows from first on.
func (p *Table) GiveRows(first, count int, rows [][]float64, path string) error {
	if rows != nil && len(rows) != count {
		return blame.Invalid(path, "has %d rows, but needs %d", len(rows), count)
	}
	for i, row := range rows {
		if err := p.Give(first+i, row, fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return err
		}
	}
	return nil
}

// Normalized scales weights to sum to 1.
func Normalized(weights []float64) []float64 {
	shares := NewTable(1, len(weights), 0, false)
	shares.Normalize(0, weights)
	return shares.Data
}
