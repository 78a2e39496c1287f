package chance

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/parameter"
)

// Vector gives each row as log-odds against its largest entry. The statistics are counts, laid out as the table is.
func (p *Table) Vector() parameter.Vector {
	return p.VectorOf(func(i, j int) int { return i*p.Cols + j })
}

// VectorOf is Vector for counts that lie elsewhere.
func (p *Table) VectorOf(place func(i, j int) int) (v parameter.Vector) {
	for i := 0; i < p.Rows && !p.Frozen; i++ {
		v = append(v, p.rowBlock(i, place))
	}
	return v
}

func (p *Table) rowBlock(i int, place func(i, j int) int) parameter.Block {
	const least = 1e-290 // An entry that an M-step has since made 0 still has log-odds.
	row := p.Row(i)
	base := slices.Index(row, slices.Max(row))
	var free []int
	for j, v := range row {
		if v > 0 && j != base {
			free = append(free, j)
		}
	}
	return parameter.Block{
		Size: len(free),
		Get: func(x []float64) {
			for at, j := range free {
				x[at] = max(least, row[j]) / max(least, row[base])
			}
			takeLogs(x[:len(free)])
		},
		Set: func(x []float64) error {
			odds := exponentials(x[:len(free)], 300)
			row[base] = 1
			for at, j := range free {
				row[j] = odds[at]
			}
			p.Normalize(i, row)
			return nil
		},
		Gradient: func(dst, counts []float64) { // n_j − p_j Σn
			total := counts[place(i, base)] + p.pseudoCount(i*p.Cols+base)
			for at, j := range free {
				dst[at] = counts[place(i, j)] + p.pseudoCount(i*p.Cols+j)
				total += dst[at]
			}
			for at, j := range free {
				dst[at] -= row[j] * total
			}
		},
	}
}
